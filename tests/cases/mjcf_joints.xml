<mujoco model="joints">
  <!-- Every kind of joint, several to a body, with masses from geoms and every spelling of a rotation. -->
  <option gravity="0.3 0 -9.7"/>
  <default>
    <geom density="700" contype="0" conaffinity="0"/>
    <default class="sprung">
      <joint stiffness="3" damping="0.2" armature="0.05"/>
    </default>
  </default>
  <worldbody>
    <body name="arm" pos="0 0 1" euler="10 20 30" childclass="sprung">
      <joint name="lift" type="slide" axis="0 1 1" ref="0.2" springref="0.1"/>
      <joint name="swing" pos="0.1 0 0" axis="1 0 0" ref="15"/>
      <geom type="capsule" fromto="0 0 0 0.3 0.1 0" size="0.04"/>
      <frame pos="0.3 0.1 0" zaxis="1 1 0">
        <body name="hand" axisangle="0 1 0 40" gravcomp="0.5">
          <joint name="wrist" type="ball" pos="0 0 0.02"/>
          <geom type="box" size="0.05 0.02 0.08" xyaxes="0 1 0 -1 0 1"/>
          <geom type="ellipsoid" size="0.02 0.03 0.04" pos="0 0 0.1" mass="0.3"/>
          <site name="tip" pos="0 0 0.15"/>
        </body>
      </frame>
    </body>
    <body name="puck" pos="1 0 0" quat="1 0.2 0 0.1">
      <freejoint name="loose"/>
      <inertial pos="0.01 0 0.02" mass="2" fullinertia="0.03 0.02 0.04 0.001 0.002 0"/>
    </body>
  </worldbody>
</mujoco>

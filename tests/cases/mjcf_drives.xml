<mujoco model="drives">
  <!-- Actuators on a joint, a tendon and a site, one with a state; tendons with springs; and a fluid. -->
  <compiler angle="radian"/>
  <option density="30" viscosity="0.1" wind="0.5 0 0"/>
  <default>
    <geom contype="0" conaffinity="0"/>
  </default>
  <worldbody>
    <site name="anchor" pos="0.2 0.1 0.5"/>
    <body name="upper">
      <joint name="shoulder" axis="0 1 0"/>
      <geom type="cylinder" fromto="0 0 0 0.3 0 0" size="0.03"/>
      <body name="lower" pos="0.3 0 0">
        <joint name="elbow" axis="0 0.6 0.8"/>
        <geom type="box" pos="0.1 0 0" size="0.1 0.02 0.03"/>
        <site name="end" pos="0.2 0 0" euler="0 0.3 0"/>
      </body>
    </body>
  </worldbody>
  <tendon>
    <fixed name="belt" stiffness="2" damping="0.1">
      <joint joint="shoulder" coef="0.5"/>
      <joint joint="elbow" coef="-1"/>
    </fixed>
    <spatial name="cord" stiffness="20" damping="0.4" springlength="0.3">
      <site site="anchor"/>
      <site site="end"/>
    </spatial>
  </tendon>
  <actuator>
    <motor name="motor" joint="shoulder" gear="4" ctrlrange="-0.5 0.5"/>
    <position name="servo" tendon="belt" kp="5" kv="0.3" forcerange="-2 2"/>
    <general name="jet" site="end" gear="0 0 1 0.1 0 0" dyntype="filter" dynprm="0.05" gainprm="3"/>
  </actuator>
</mujoco>

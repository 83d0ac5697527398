<mujoco model="hopper">
  <option timestep="0.005"/>
  <worldbody>
    <geom type="plane" size="1 1 1"/>
    <body name="leg" pos="0 0 0.3">
      <joint name="lift" type="slide" axis="0 0 1" damping="0.1"/>
      <joint name="lean" axis="0 1 0" range="-30 30" frictionloss="0.01"/>
      <geom type="capsule" fromto="0 0 0 0 0 -0.2" size="0.05"/>
    </body>
  </worldbody>
  <actuator><motor joint="lean" gear="2"/></actuator>
  <keyframe><key name="tilted" qpos="0 0.1"/></keyframe>
</mujoco>

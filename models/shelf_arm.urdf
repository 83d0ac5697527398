<?xml version="1.0"?>
<!-- An arm whose shoulder is too weak to hold it out straight. -->
<robot name="shelf_arm">
  <link name="base"/>
  <link name="column">
    <inertial>
      <origin xyz="0 0 0.2"/>
      <mass value="3"/>
      <inertia ixx="0.05" ixy="0" ixz="0" iyy="0.05" iyz="0" izz="0.01"/>
    </inertial>
  </link>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0.2 0 0"/>
      <mass value="2"/>
      <inertia ixx="0.002" ixy="0" ixz="0" iyy="0.03" iyz="0" izz="0.03"/>
    </inertial>
  </link>
  <link name="forearm">
    <inertial>
      <origin xyz="0.25 0 0"/>
      <mass value="1.5"/>
      <inertia ixx="0.001" ixy="0" ixz="0" iyy="0.025" iyz="0" izz="0.025"/>
    </inertial>
  </link>
  <link name="tool"/>

  <joint name="waist" type="revolute">
    <parent link="base"/>
    <child link="column"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.5" upper="2.5" effort="4" velocity="4"/>
  </joint>
  <joint name="shoulder" type="revolute">
    <parent link="column"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0.9"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-1.7" upper="1.5" effort="11" velocity="5"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0.4 0 0"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-0.1" upper="2" effort="6" velocity="8"/>
  </joint>
  <joint name="flange" type="fixed">
    <parent link="forearm"/>
    <child link="tool"/>
    <origin xyz="0.4 0 0"/>
  </joint>
</robot>

<?xml version="1.0"?>
<!-- A small arm with four joints. -->
<robot name="desk_arm">
  <link name="base"/>
  <link name="turret">
    <inertial>
      <origin xyz="0 0 0.04"/>
      <mass value="1.2"/>
      <inertia ixx="0.002" ixy="0" ixz="0" iyy="0.002" iyz="0" izz="0.0015"/>
    </inertial>
  </link>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0.14 0 0"/>
      <mass value="0.8"/>
      <inertia ixx="0.0004" ixy="0" ixz="0" iyy="0.007" iyz="0" izz="0.007"/>
    </inertial>
  </link>
  <link name="forearm">
    <inertial>
      <origin xyz="0.11 0 0"/>
      <mass value="0.5"/>
      <inertia ixx="0.0002" ixy="0" ixz="0" iyy="0.003" iyz="0" izz="0.003"/>
    </inertial>
  </link>
  <link name="hand">
    <inertial>
      <origin xyz="0.04 0 0"/>
      <mass value="0.2"/>
      <inertia ixx="0.0001" ixy="0" ixz="0" iyy="0.0002" iyz="0" izz="0.0002"/>
    </inertial>
  </link>
  <link name="tool"/>

  <joint name="waist" type="continuous">
    <parent link="base"/>
    <child link="turret"/>
    <origin xyz="0 0 0.05"/>
    <axis xyz="0 0 1"/>
    <dynamics damping="0.05"/>
  </joint>
  <joint name="shoulder" type="continuous">
    <parent link="turret"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0.1"/>
    <axis xyz="0 1 0"/>
    <dynamics damping="0.05"/>
  </joint>
  <joint name="elbow" type="continuous">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0.3 0 0"/>
    <axis xyz="0 1 0"/>
    <dynamics damping="0.02"/>
  </joint>
  <joint name="wrist" type="continuous">
    <parent link="forearm"/>
    <child link="hand"/>
    <origin xyz="0.25 0 0"/>
    <axis xyz="0 1 0"/>
    <dynamics damping="0.01"/>
  </joint>
  <joint name="flange" type="fixed">
    <parent link="hand"/>
    <child link="tool"/>
    <origin xyz="0.1 0 0"/>
  </joint>
</robot>

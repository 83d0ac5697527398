<robot name="shapes">
  <link name="trunk">
    <inertial><mass value="2"/><inertia ixx="0.1" ixy="0" ixz="0" iyy="0.1" iyz="0" izz="0.1"/></inertial>
    <collision><geometry><box size="0.6 0.4 0.2"/></geometry></collision>
    <collision><geometry><mesh filename="cover.stl"/></geometry></collision>
  </link>
  <joint name="neck" type="continuous"><parent link="trunk"/><child link="neck"/><axis xyz="0 0 1"/></joint>
  <link name="neck">
    <inertial><mass value="0.5"/><inertia ixx="0.01" ixy="0" ixz="0" iyy="0.01" iyz="0" izz="0.01"/></inertial>
    <collision><origin xyz="0 0 0.1"/><geometry><sphere radius="0.1"/></geometry></collision>
  </link>
  <joint name="head" type="continuous"><parent link="neck"/><child link="head"/><axis xyz="0 0 1"/></joint>
  <link name="head">
    <inertial><mass value="0.5"/><inertia ixx="0.01" ixy="0" ixz="0" iyy="0.01" iyz="0" izz="0.01"/></inertial>
    <collision><origin xyz="0 0 0.15"/><geometry><sphere radius="0.1"/></geometry></collision>
    <collision><origin xyz="0 0 0.4"/><geometry><cylinder radius="0.1" length="0.1"/></geometry></collision>
  </link>
</robot>

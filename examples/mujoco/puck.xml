<mujoco model="puck">
  <option timestep="0.01"/>
  <worldbody>
    <light pos="0 0 3"/>
    <camera name="top" pos="0 0 3"/>
    <geom type="plane" size="2 2 0.1" rgba="0.8 0.8 0.8 1"/>
    <site name="target" type="cylinder" size="0.08 0.01" pos="0 0 0.06" rgba="0.1 0.7 0.3 1"/>
    <body name="puck" pos="0 0 0.06">
      <joint name="x" type="slide" axis="1 0 0" damping="0.2"/>
      <joint name="y" type="slide" axis="0 1 0" damping="0.2"/>
      <geom type="sphere" size="0.05" mass="1" rgba="0.9 0.3 0.2 1"/>
    </body>
  </worldbody>
  <actuator>
    <motor name="push_x" joint="x" ctrlrange="-2 2"/>
    <motor name="push_y" joint="y" ctrlrange="-2 2"/>
  </actuator>
  <keyframe><key qpos="0.6 0.6"/></keyframe>
</mujoco>

/* The kinematics of the C for arm.urdf. */
#include <string.h>

#include "arm.h"

int main(void) {
    static double q[ARM_NQ], pose[7], jacobian[6 * ARM_NV];
    const char *const *names[] = {arm_coord_names, arm_input_names, arm_link_names};
    const double *limits[] = {arm_lower, arm_upper, arm_most_speed, arm_most_effort};
    const int tool = arm_link("tool");

    arm_link_pose(tool, q, pose);
    arm_world_jacobian(tool, q, jacobian);
    arm_body_jacobian(tool, q, jacobian);
    arm_space_jacobian(tool, q, jacobian);
    return !(strcmp(names[0][0], "waist") == 0 && limits[1][0] > 1e9 && pose[0] > 0.6 && arm_link("none") == -1);
}

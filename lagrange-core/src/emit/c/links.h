
/* The place of a name among the links, or -1. The functions below give NaN for that. */
int $prefix_link(const char *name);

/* A link's origin in the world, and its quaternion (x, y, z, w). */
void $prefix_link_pose(int link, const $real *q, $real pose[7]);

/* Six rows, angular and then linear: of the link's origin in its own axes, of that in the world's axes, and of the
 * point of it that passes the world's origin. */
void $prefix_body_jacobian(int link, const $real *q, $real jacobian[6 * $NV]);
void $prefix_world_jacobian(int link, const $real *q, $real jacobian[6 * $NV]);
void $prefix_space_jacobian(int link, const $real *q, $real jacobian[6 * $NV]);


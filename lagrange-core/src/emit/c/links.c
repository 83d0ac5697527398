
enum { JOINT_FIXED, JOINT_TURN, JOINT_SLIDE, JOINT_FREE, JOINT_BALL };

/* A frame stands at `place` in its parent, and moves from there by `ratio` times a coordinate. The world is the first. */
static const struct walk_node {
    int parent, kind, position, velocity;
    real place[7], axis[3], ratio;
} walk_nodes[] = {
$NODES};
static const int walk_starts[] = $LINK_NODES;

static void walk_cross(const real *a, const real *b, real *product) {
    for (int i = 0; i < 3; i++) product[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

/* Turns v by a unit quaternion, or with a `way` of -1 back. */
static void walk_rotate(const real *quaternion, real way, real *v) {
    real once[3], twice[3];
    walk_cross(quaternion, v, once);
    walk_cross(quaternion, once, twice);
    for (int i = 0; i < 3; i++) v[i] += 2 * (way * quaternion[3] * once[i] + twice[i]);
}

/* pose = outer pose */
static void walk_compose(const real *outer, real *pose) {
    const real *const a = outer + 3;
    real *const b = pose + 3;
    const real w = a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2];
    real across[3];
    walk_cross(a, b, across);
    walk_rotate(a, 1, pose);
    for (int i = 0; i < 3; i++) {
        pose[i] += outer[i];
        b[i] = across[i] + a[3] * b[i] + b[3] * a[i];
    }
    b[3] = w;
}

/* Adds the twist that a turn or a slide gives the frame at `pose`, in its own axes. */
static void walk_add_twist(const real *pose, int turns, const real *axis, real ratio, real *column) {
    real twist[6] = {0};
    memcpy(turns ? twist : twist + 3, axis, 3 * sizeof(real));
    if (turns) walk_cross(axis, pose, twist + 3);
    walk_rotate(pose + 3, -1, twist);
    walk_rotate(pose + 3, -1, twist + 3);
    for (int i = 0; i < 6; i++) column[i] += ratio * twist[i];
}

/* From a link to the world. `jacobian` may be null. */
static void walk_up(int link, const real *q, real *pose, real *jacobian) {
    const int is_known = link >= 0 && link < $LINKS;
    const real zero = is_known ? 0 : (real)NAN;
    for (int i = 0; i < 7; i++) pose[i] = zero + (real)(i == 6);
    for (int i = 0; jacobian && i < 6 * $NV; i++) jacobian[i] = zero;
    for (int at = is_known ? walk_starts[link] : 0; at; at = walk_nodes[at].parent) {
        const struct walk_node *const node = walk_nodes + at;
        real motion[7] = {0, 0, 0, 0, 0, 0, 1};
        if (node->kind == JOINT_TURN || node->kind == JOINT_SLIDE) {
            const int turns = node->kind == JOINT_TURN;
            const real travel = node->ratio * q[node->position], along = turns ? sin$f(travel / 2) : travel;
            for (int i = 0; i < 3; i++) motion[3 * turns + i] = along * node->axis[i];
            if (turns) motion[6] = cos$f(travel / 2);
            if (jacobian) walk_add_twist(pose, turns, node->axis, node->ratio, jacobian + 6 * node->velocity);
        } else if (node->kind != JOINT_FIXED) {
            const int first = node->kind == JOINT_BALL ? 3 : 0;
            real square = 0;
            for (int i = first; i < 7; i++) motion[i] = q[node->position + i - first];
            for (int i = 3; i < 7; i++) square += motion[i] * motion[i];
            for (int i = 3; i < 7; i++) motion[i] /= sqrt$f(square);
            for (int i = first; jacobian && i < 6; i++) {
                real axis[3] = {0};
                axis[i % 3] = 1;
                walk_add_twist(pose, i >= 3, axis, 1, jacobian + 6 * (node->velocity + i - first));
            }
        }
        walk_compose(motion, pose);
        walk_compose(node->place, pose);
    }
}

static void walk_in_world(int link, const real *q, int at_origin, real *jacobian) {
    real pose[7], carried[3];
    walk_up(link, q, pose, jacobian);
    for (real *column = jacobian; column < jacobian + 6 * $NV; column += 6) {
        walk_rotate(pose + 3, 1, column);
        walk_rotate(pose + 3, 1, column + 3);
        walk_cross(pose, column, carried);
        for (int i = 0; at_origin && i < 3; i++) column[3 + i] += carried[i];
    }
}

int $prefix_link(const char *name) {
    for (int link = 0; $prefix_link_names[link]; link++)
        if (strcmp($prefix_link_names[link], name) == 0) return link;
    return -1;
}

void $prefix_link_pose(int link, const real *q, real pose[7]) { walk_up(link, q, pose, 0); }

void $prefix_body_jacobian(int link, const real *q, real jacobian[6 * $NV]) {
    real pose[7];
    walk_up(link, q, pose, jacobian);
}

void $prefix_world_jacobian(int link, const real *q, real jacobian[6 * $NV]) { walk_in_world(link, q, 0, jacobian); }

void $prefix_space_jacobian(int link, const real *q, real jacobian[6 * $NV]) { walk_in_world(link, q, 1, jacobian); }

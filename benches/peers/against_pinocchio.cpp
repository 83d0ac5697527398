// Times forward dynamics with a free base against Pinocchio's `aba`, compiled here from its headers.
// Usage: against_pinocchio LIBRARY.so SYMBOL ROBOT.urdf JOINT...   (the joints in lagrange's order)
#include <pinocchio/fwd.hpp>

#include <pinocchio/algorithm/aba.hpp>
#include <pinocchio/parsers/urdf.hpp>

#include <algorithm>
#include <cstdio>
#include <dlfcn.h>

#include "timer.c"

using Kernel = void (*)(const double *, double *);
using Column = Eigen::Map<const Eigen::VectorXd>;

static pinocchio::Model model;
static pinocchio::Data data;

template <pinocchio::Convention convention> static void aba(const double *x, double *y) {
    const int nq = model.nq, nv = model.nv;
    Eigen::Map<Eigen::VectorXd>(y, nv) =
        pinocchio::aba(model, data, Column(x, nq), Column(x + nq, nv), Column(x + nq + nv, nv), convention);
}

int main(int count, char **words) {
    const Kernel ours = reinterpret_cast<Kernel>(dlsym(dlopen(words[1], RTLD_NOW), words[2]));
    pinocchio::urdf::buildModel(words[3], pinocchio::JointModelFreeFlyer(), model);
    data = pinocchio::Data(model);
    const int nq = model.nq, nv = model.nv, states = 256;

    Eigen::MatrixXd theirs = 2 * Eigen::MatrixXd::Random(nq + 2 * nv, states);
    theirs.middleRows(3, 4).colwise().normalize();
    theirs.middleRows(nq + nv, 6).setZero();
    Eigen::MatrixXd mine = theirs;
    for (int joint = 0; joint < count - 4; joint++) {
        const int at = model.joints[model.getJointId(words[4 + joint])].idx_v();
        mine.row(7 + joint) = theirs.row(1 + at);
        mine.row(nq + 6 + joint) = theirs.row(nq + at);
        mine.row(nq + nv + joint) = theirs.row(nq + nv + at);
    }

    Eigen::VectorXd got(nv), want(nv);
    double fast = 1e99, slow = 1e99;
    for (int round = 0; round < 500; round++) {
        fast = std::min(fast, measure(ours, mine.data(), states, mine.rows(), got.data(), 1));
        for (Kernel peer : {aba<pinocchio::Convention::LOCAL>, aba<pinocchio::Convention::WORLD>})
            slow = std::min(slow, measure(peer, theirs.data(), states, theirs.rows(), want.data(), 1));
    }
    // The base's acceleration depends on every joint.
    const double error = (got - want).head(6).norm() / want.head(6).norm();
    std::printf("Pinocchio %.0f ns, lagrange %.0f ns, ratio %.2f, relative difference %.0e\n", slow, fast, slow / fast, error);
    return error < 1e-7 ? 0 : 1;
}

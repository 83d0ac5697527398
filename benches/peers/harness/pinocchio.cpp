// Pinocchio's algorithms behind the kernel interface. They are instantiated from the headers, so
// they get this machine's flags; the prebuilt library would be generic x86-64.
#include <pinocchio/fwd.hpp>
#include <pinocchio/algorithm/aba-derivatives.hpp>
#include <pinocchio/algorithm/aba.hpp>
#include <pinocchio/algorithm/crba.hpp>
#include <pinocchio/algorithm/rnea.hpp>

#include <fstream>
#include <memory>

namespace pin = pinocchio;
using In = Eigen::Map<const Eigen::VectorXd>;
using Out = Eigen::Map<Eigen::MatrixXd>;
using RowOut = Eigen::Map<pin::Data::RowMatrixXs>;

static pin::Model model;
static std::unique_ptr<pin::Data> data;
static int n, absolute;  // absolute: the caller's angles are running sums of the joint angles
static std::vector<double> scratch;

static const double* to_joints(const double* x, bool u_is_force) {
    if (!absolute) return x;
    double* r = scratch.data();
    for (int b = 0; b < 3 * n; b += n)
        for (int i = 0; i < n; i++) r[b + i] = x[b + i] - (i ? x[b + i - 1] : 0);
    double sum = 0;
    if (u_is_force)
        for (int i = 3 * n - 1; i >= 2 * n; i--) r[i] = sum += x[i];
    return r;
}
static void sum_rows(Out a) { for (int i = 1; i < n; i++) a.row(i) += a.row(i - 1); }
static void sum_cols(Out a) { for (int i = 1; i < n; i++) a.col(i) += a.col(i - 1); }
static void diff_rows(Out a) { for (int i = 1; i < n; i++) a.row(i - 1) -= a.row(i); }
static void diff_cols(Out a) { for (int i = 1; i < n; i++) a.col(i - 1) -= a.col(i); }

static void fd(const double* x, double* y, pin::Convention frame) {
    x = to_joints(x, true);
    Out(y, n, 1) = pin::aba(model, *data, In(x, n), In(x + n, n), In(x + 2 * n, n), frame);
    if (absolute) sum_rows(Out(y, n, 1));
}

static void mass(const double* x, double* y, pin::Convention frame) {
    Out m(y, n, n);
    m = pin::crba(model, *data, In(to_joints(x, false), n), frame).selfadjointView<Eigen::Upper>();
    if (absolute) diff_rows(m), diff_cols(m);
}

extern "C" {
// Reads the joint table that joints.py writes.
void load(const char* path) {
    std::ifstream in(path);
    in >> n >> absolute;
    model = pin::Model();
    for (int i = 0; i < n; i++) {
        int parent, axis;
        double v[22];
        in >> parent >> axis;
        for (double& e : v) in >> e;
        pin::JointModel joints[] = {pin::JointModelRX(), pin::JointModelRY(), pin::JointModelRZ()};
        pin::SE3 place(Eigen::Matrix3d(Eigen::Matrix3d(v).transpose()), Eigen::Vector3d(v + 9));
        auto id = model.addJoint(parent + 1, joints[axis], place, std::to_string(i));
        pin::Symmetric3 inertia(v[16], v[17], v[18], v[19], v[20], v[21]);
        model.appendBodyToJoint(id, pin::Inertia(v[12], Eigen::Vector3d(v + 13), inertia));
    }
    data = std::make_unique<pin::Data>(model);
    scratch.resize(3 * n);
}

void fd_local(const double* x, double* y) { fd(x, y, pin::Convention::LOCAL); }
void fd_world(const double* x, double* y) { fd(x, y, pin::Convention::WORLD); }
void mass_local(const double* x, double* y) { mass(x, y, pin::Convention::LOCAL); }
void mass_world(const double* x, double* y) { mass(x, y, pin::Convention::WORLD); }

void id_rnea(const double* x, double* y) {
    x = to_joints(x, false);
    Out(y, n, 1) = pin::rnea(model, *data, In(x, n), In(x + n, n), In(x + 2 * n, n));
    if (absolute) diff_rows(Out(y, n, 1));
}

void dfd_analytic(const double* x, double* y) {
    x = to_joints(x, true);
    Out dq(y, n, n), dv(y + n * n, n, n), dtau(y + 2 * n * n, n, n);
    RowOut minv(dtau.data(), n, n);
    pin::computeABADerivatives(model, *data, In(x, n), In(x + n, n), In(x + 2 * n, n), dq, dv, minv);
    if (absolute) sum_rows(Out(y, n, 3 * n)), diff_cols(dq), diff_cols(dv), sum_cols(dtau);
}
}

#include "tests/eval/device/sim/cases.h"

SIM_TEST(control_flow_and_warps_work) {
  cases_run(rig, "flow.cu");
}

SIM_TEST(faults_and_hangs_are_found) {
  cases_run(rig, "faults.cu");
}

SIM_TEST(races_are_told_from_synchronisation) {
  cases_run(rig, "races.cu");
}

SIM_TEST(uninitialised_data_matters_only_where_it_decides) {
  cases_run(rig, "uninit.cu");
}

SIM_TEST(tensor_cores_multiply) {
  cases_run(rig, "matrix.cu");
}

SIM_TEST(libraries_run_without_false_alarms) {
  cases_run(rig, "libraries.cu");
}

SIM_TEST(clusters_share_their_memory) {
  cases_run(rig, "clusters.cu");
}

// Package e2e tests olmgraph against real OLM on a real API server. Run it with run.sh.
//
// etcd, kube-apiserver, kube-controller-manager and OLM's two operators start once, in network
// and PID namespaces of the test's own: nothing is reachable from outside, and nothing outlives
// the test. Only the kubelet is stood in for. It marks pods ready, and does the work of OLM's
// bundle unpack pods from local folders.
//
// A test starts with newScenario, which gives it a namespace and a private copy of the example
// operator, and runs in parallel with the others. chain_test.go is the model. OLM's status lags
// and passes through stale conditions, so tests wait for an end state and never sleep.
// OLM throttles itself, so each InstallPlan adds about eight seconds to the whole run, in
// parallel or not: keep chains short.
//
// OLM is compiled from this module's tool lines. To use copies built earlier, set
// OLMGRAPH_E2E_OLM to a folder that holds the programs olm and catalog.
package e2e

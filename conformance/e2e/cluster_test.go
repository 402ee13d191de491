//go:build e2e && linux

package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/operator-framework/api/crds"
	"github.com/operator-framework/operator-lifecycle-manager/pkg/api/client/clientset/versioned"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// cluster is shared by all tests.
var cluster *controlPlane

// A controlPlane is Kubernetes and OLM, with clients that may do anything.
type controlPlane struct {
	kubeconfig string // also in $KUBECONFIG
	config     *rest.Config
	kube       kubernetes.Interface
	olm        versioned.Interface
	dynamic    dynamic.Interface

	work    string
	kubelet *kubelet
	plans   *planLog

	// alive ends, with the cause, when one of the cluster's programs does.
	alive context.Context
	die   context.CancelCauseFunc
}

const (
	// globalNamespace is OLM's own. A catalog there takes part in every scenario's resolution, so none is put there.
	globalNamespace = "olm"
	pollInterval    = 250 * time.Millisecond
	startTimeout    = 3 * time.Minute
)

func startCluster(ctx context.Context, work string) (*controlPlane, error) {
	c := &controlPlane{work: work, kubeconfig: filepath.Join(work, "kubeconfig")}
	c.alive, c.die = context.WithCancelCause(ctx)
	for _, step := range []func() error{c.writeCredentials, c.connect, c.startKubernetes, c.startOLM} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	c.kubelet = newKubelet(c.kube)
	go c.kubelet.run(c.alive)
	var err error
	c.plans, err = watchPlans(c.alive, c.olm)
	return c, err
}

func (c *controlPlane) path(name string) string { return filepath.Join(c.work, name) }

func (c *controlPlane) writeCredentials() error {
	crt, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	token := rand.Text()
	for name, data := range map[string][]byte{
		"tls.crt":     crt,
		"tls.key":     key,
		"signing.key": signingKey,
		"tokens.csv":  []byte(token + ",admin,admin,system:masters\n"),
	} {
		if err := os.WriteFile(c.path(name), data, 0o600); err != nil {
			return err
		}
	}
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"e2e": {Server: "https://127.0.0.1:6443", CertificateAuthorityData: crt}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"admin": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"e2e": {Cluster: "e2e", AuthInfo: "admin"}},
		CurrentContext: "e2e",
	}, c.kubeconfig)
}

func (c *controlPlane) connect() (err error) {
	if c.config, err = clientcmd.BuildConfigFromFlags("", c.kubeconfig); err != nil {
		return err
	}
	c.config.QPS = -1
	c.config.WarningHandler = rest.NoWarnings{}
	if c.kube, err = kubernetes.NewForConfig(c.config); err != nil {
		return err
	}
	if c.olm, err = versioned.NewForConfig(c.config); err != nil {
		return err
	}
	c.dynamic, err = dynamic.NewForConfig(c.config)
	return err
}

// startKubernetes uses the default ports: the network namespace is this run's alone.
func (c *controlPlane) startKubernetes() error {
	c.start("etcd", "--data-dir", c.path("etcd"), "--unsafe-no-fsync",
		"--listen-client-urls", "http://127.0.0.1:2379", "--advertise-client-urls", "http://127.0.0.1:2379",
		"--listen-peer-urls", "http://127.0.0.1:2380")
	c.start("kube-apiserver", "--etcd-servers", "http://127.0.0.1:2379",
		"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--endpoint-reconciler-type", "none",
		"--tls-cert-file", c.path("tls.crt"), "--tls-private-key-file", c.path("tls.key"),
		"--token-auth-file", c.path("tokens.csv"), "--authorization-mode", "RBAC", "--allow-privileged",
		"--service-cluster-ip-range", "10.96.0.0/16", "--service-account-issuer", "https://kubernetes.default.svc",
		"--service-account-key-file", c.path("signing.key"), "--service-account-signing-key-file", c.path("signing.key"))
	err := c.poll(c.alive, startTimeout, func() error {
		return c.kube.Discovery().RESTClient().Get().AbsPath("/readyz").Do(c.alive).Error()
	})
	if err != nil {
		return fmt.Errorf("waiting for kube-apiserver: %w", err)
	}
	// The garbage collector looks for new kinds only twice a minute, so OLM's come first.
	if err := c.installCRDs(); err != nil {
		return err
	}
	c.start("kube-controller-manager", "--kubeconfig", c.kubeconfig, "--secure-port", "0", "--leader-elect=false",
		"--kube-api-qps", "200", "--kube-api-burst", "400",
		"--controllers", "garbagecollector,namespace,serviceaccount,deployment,replicaset,job,clusterrole-aggregation")
	return nil
}

func (c *controlPlane) installCRDs() error {
	client, err := apiextensions.NewForConfig(c.config)
	if err != nil {
		return err
	}
	all := []*apiextensionsv1.CustomResourceDefinition{
		crds.CatalogSource(), crds.ClusterServiceVersion(), crds.InstallPlan(), crds.OLMConfig(),
		crds.Operator(), crds.OperatorCondition(), crds.OperatorGroup(), crds.Subscription(),
	}
	for _, crd := range all {
		if _, err := client.ApiextensionsV1().CustomResourceDefinitions().Create(c.alive, crd, metav1.CreateOptions{}); err != nil {
			return fmt.Errorf("creating %s: %w", crd.Name, err)
		}
	}
	return c.poll(c.alive, startTimeout, func() error {
		for _, crd := range all {
			err := c.kube.Discovery().RESTClient().Get().
				AbsPath("/apis", crd.Spec.Group, crd.Spec.Versions[0].Name, crd.Spec.Names.Plural).Do(c.alive).Error()
			if err != nil {
				return fmt.Errorf("listing %s: %w", crd.Name, err)
			}
		}
		return nil
	})
}

func (c *controlPlane) startOLM() error {
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: globalNamespace}}
	if _, err := c.kube.CoreV1().Namespaces().Create(c.alive, ns, metav1.CreateOptions{}); err != nil {
		return err
	}
	c.start("olm", "--namespace", globalNamespace)
	c.start("catalog", "--namespace", globalNamespace)
	return nil
}

// start runs one of the cluster's programs. If it cannot start or ever ends, every wait fails at once with its last words.
func (c *controlPlane) start(name string, args ...string) {
	path := filepath.Join(c.work, "logs", name+".log")
	log, err := os.Create(path)
	if err != nil {
		c.die(err)
		return
	}
	cmd := exec.Command(name, args...)
	cmd.Stdout, cmd.Stderr = log, log
	go func() {
		defer log.Close()
		if err := cmd.Run(); err != nil {
			fmt.Fprintln(log, err)
		}
		c.die(fmt.Errorf("%s stopped:\n%s", name, c.logTail(name, "")))
	}()
}

// logTail returns the last lines of a program's log that contain a word.
func (c *controlPlane) logTail(name, word string) string {
	data, err := os.ReadFile(filepath.Join(c.work, "logs", name+".log"))
	if err != nil {
		return err.Error()
	}
	var lines []string
	for line := range strings.Lines(string(data)) {
		if strings.Contains(line, word) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-12):], "")
}

// poll calls check until it returns nil. On giving up it reports check's last error.
func (c *controlPlane) poll(ctx context.Context, timeout time.Duration, check func() error) error {
	deadline := time.After(timeout)
	for {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-c.alive.Done():
			return context.Cause(c.alive)
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-deadline:
			return fmt.Errorf("after %s: %w", timeout, err)
		case <-time.After(pollInterval):
		}
	}
}

package testbed

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

const kubeconfig = `apiVersion: v1
kind: Config
current-context: testbed
contexts: [{name: testbed, context: {cluster: testbed, user: admin, namespace: default}}]
clusters: [{name: testbed, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: admin, user: {token: %q}}]
`

// A Cluster is a bed with a Kubernetes API server and no controllers. Its
// context is named "testbed".
type Cluster struct {
	*Bed
	// URL, Client and Token let a test call the API directly.
	URL    string
	Client *http.Client
	Token  string

	serverArgs []string
}

// Kubernetes starts etcd and kube-apiserver.
func Kubernetes(t *testing.T) *Cluster {
	t.Helper()
	b := New(t, "etcd", "kube-apiserver", "kubectl")
	ports := b.freePorts(3)
	clients, peers := fmt.Sprint("http://127.0.0.1:", ports[0]), fmt.Sprint("http://127.0.0.1:", ports[1])
	c := &Cluster{Bed: b, URL: fmt.Sprint("https://127.0.0.1:", ports[2]), Token: rand.Text()}

	b.start("etcd", "--data-dir", b.Dir+"/etcd-data", "--unsafe-no-fsync",
		"--listen-client-urls", clients, "--advertise-client-urls", clients,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default="+peers)
	key, certificates := b.WriteFile("accounts.key", b.signingKey()), b.mkdir("certificates")
	c.serverArgs = []string{"--etcd-servers", clients, "--cert-dir", certificates,
		"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--secure-port", strconv.Itoa(ports[2]),
		"--endpoint-reconciler-type", "none", "--service-cluster-ip-range", "10.0.0.0/24",
		"--token-auth-file", b.WriteFile("tokens.csv", c.Token+",admin,admin,system:masters\n"),
		"--authorization-mode", "RBAC", "--anonymous-auth=false",
		"--service-account-issuer", c.URL, "--service-account-key-file", key, "--service-account-signing-key-file", key,
		// No controller makes service accounts, and an old etcd cannot serve streamed lists.
		"--disable-admission-plugins", "ServiceAccount", "--feature-gates", "WatchList=false"}
	b.start("kube-apiserver", c.serverArgs...)

	authority := filepath.Join(certificates, "apiserver.crt")
	b.setenv("KUBECONFIG", b.WriteFile("kubeconfig", fmt.Sprintf(kubeconfig, c.URL, authority, c.Token)))
	b.Await("the API server", func() bool { return exists(authority) && c.ready() })
	b.checkLoopback(ports...)

	roots := x509.NewCertPool()
	text, err := os.ReadFile(authority)
	b.must(err)
	roots.AppendCertsFromPEM(text)
	c.Client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	t.Cleanup(c.Client.CloseIdleConnections)
	return c
}

func (c *Cluster) ready() bool {
	return c.Command("kubectl", "get", "--raw", "/readyz").Run() == nil && c.Command("kubectl", "get", "namespace", "default").Run() == nil
}

// Restart kills the API server and starts another, which has the objects but not their past changes.
func (c *Cluster) Restart() {
	c.t.Helper()
	server := c.daemons[len(c.daemons)-1]
	c.must(syscall.Kill(server.pid, syscall.SIGKILL))
	<-server.exited
	c.daemons = c.daemons[:len(c.daemons)-1]
	c.Client.CloseIdleConnections()
	c.start("kube-apiserver", c.serverArgs...)
	c.Await("the API server", c.ready)
}

func (b *Bed) signingKey() string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	b.must(err)
	der, err := x509.MarshalECPrivateKey(key)
	b.must(err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}))
}

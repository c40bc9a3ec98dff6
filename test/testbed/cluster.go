// Package testbed runs a real kube-apiserver and etcd on loopback, and the real Helmward binary against them.
// The integration suite, the chaos run and the demo share it.
package testbed

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/helmward/helmward/internal/process"
)

// Cluster is a control plane with no nodes.
type Cluster struct {
	client.Client
	Config     *rest.Config
	Kubeconfig string
	// Root is the checkout, and Dir a folder that is removed with the cluster.
	Root, Dir string
	// Binary is the Helmward that is run: bin/helmward, unless it is changed.
	Binary string
	// Env is added to the environment of each program that is started.
	Env []string

	assets string
	env    *envtest.Environment
}

// Start starts a control plane from the programs in KUBEBUILDER_ASSETS. root is the checkout, with bin/ built.
func Start(root string) (*Cluster, error) {
	log.SetLogger(logr.Discard())
	c := &Cluster{assets: os.Getenv("KUBEBUILDER_ASSETS")}
	if c.assets == "" {
		return nil, errors.New("KUBEBUILDER_ASSETS is not set; `make test` and `make demo` set it")
	}
	var err error
	if c.Root, err = filepath.Abs(root); err != nil {
		return nil, err
	}
	if c.Dir, err = os.MkdirTemp("", "helmward-testbed-"); err != nil {
		return nil, err
	}
	c.env = &envtest.Environment{UseExistingCluster: new(false), ControlPlaneStartTimeout: 2 * time.Minute}
	c.Binary = filepath.Join(c.Root, "bin", "helmward")
	if err := c.configureAPIServer(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(c.Dir))
	}
	if c.Config, err = c.env.Start(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(c.Dir))
	}
	types := process.Scheme()
	c.Kubeconfig = filepath.Join(c.Dir, "kubeconfig")
	c.Client, err = client.New(c.Config, client.Options{Scheme: types})
	if err := errors.Join(err, scheme.AddToScheme(types), os.WriteFile(c.Kubeconfig, c.env.KubeConfig, 0o600)); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

// Stop ends the control plane.
func (c *Cluster) Stop() error {
	return errors.Join(c.env.Stop(), os.RemoveAll(c.Dir))
}

// User returns the kubeconfig file of a user who has no rights yet.
func (c *Cluster) User(name string) (string, error) {
	user, err := c.env.AddUser(envtest.User{Name: name}, nil)
	if err != nil {
		return "", err
	}
	content, err := user.KubeConfig()
	path := filepath.Join(c.Dir, name+".kubeconfig")
	return path, errors.Join(err, os.WriteFile(path, content, 0o600))
}

// Asset returns the path of a program of the control plane, such as kubectl.
func (c *Cluster) Asset(name string) string {
	return filepath.Join(c.assets, name)
}

// Command returns a command that talks to this cluster as its administrator, and keeps its caches in Dir.
func (c *Cluster) Command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	// No cloud's default credentials may be looked for beyond loopback.
	noMetadata := []string{"AWS_EC2_METADATA_DISABLED=true", "GCE_METADATA_HOST=127.0.0.1:1"}
	own := []string{"KUBECONFIG=" + c.Kubeconfig, "HOME=" + c.Dir, "TMPDIR=" + c.Dir}
	command.Env = slices.Concat(os.Environ(), noMetadata, own, c.Env)
	return command
}

// Kubectl returns all that kubectl prints. The error holds that too.
func (c *Cluster) Kubectl(stdin string, args ...string) (string, error) {
	return c.run(stdin, c.Asset("kubectl"), args...)
}

// Helm runs Helm's command line.
func (c *Cluster) Helm(args ...string) (string, error) {
	return c.run("", filepath.Join(c.Root, "bin", "helm"), args...)
}

// Helm4 runs the command line of Helm 4, which `make helm4` installs. The file must be called helm, because Helm
// takes the name of its field manager from that.
func (c *Cluster) Helm4(args ...string) (string, error) {
	program := filepath.Join(c.Root, ".tools", "helm4", "bin", "helm")
	if _, err := os.Stat(program); err != nil {
		return "", fmt.Errorf("run `make helm4` first: %w", err)
	}
	return c.run("", program, args...)
}

// Helmward runs a command of Helmward's that ends by itself.
func (c *Cluster) Helmward(stdin string, args ...string) (string, error) {
	return c.run(stdin, c.Binary, args...)
}

func (c *Cluster) run(stdin, program string, args ...string) (string, error) {
	command := c.Command(program, args...)
	command.Stdin = strings.NewReader(stdin)
	output, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", filepath.Base(program), strings.Join(args, " "), err, bytes.TrimSpace(output))
	}
	return string(output), err
}

// InstallCRDs does what the manual tells users to.
func (c *Cluster) InstallCRDs() error {
	crds, err := c.Helmward("", "crds")
	if err == nil {
		_, err = c.Kubectl(crds, "apply", "--server-side", "--force-conflicts", "-f", "-")
	}
	if err == nil {
		_, err = c.Kubectl(crds, "wait", "--for=condition=Established", "-f", "-")
	}
	return err
}

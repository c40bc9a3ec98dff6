package testbed

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"k8s.io/client-go/discovery"
)

// launcher notes the number of the API server's process, which envtest keeps to itself.
const launcher = `#!/bin/sh
echo $$ >"$0.pid"
exec "$KUBEBUILDER_ASSETS/kube-apiserver" "$@"
`

// configureAPIServer gives it an address and certificates that outlast a restart.
func (c *Cluster) configureAPIServer() (err error) {
	server := c.env.ControlPlane.GetAPIServer()
	server.Configure().Set("service-cluster-ip-range", "10.0.0.0/16")
	server.CertDir = filepath.Join(c.Dir, "apiserver")
	server.Path = filepath.Join(server.CertDir, "kube-apiserver")
	server.Address, server.Port, err = net.SplitHostPort(FreeAddress())
	return errors.Join(err, os.Mkdir(server.CertDir, 0o700), os.WriteFile(server.Path, []byte(launcher), 0o700))
}

// RestartAPIServer ends the API server with kill -9, and returns when another is ready. etcd runs on.
func (c *Cluster) RestartAPIServer() error {
	server := c.env.ControlPlane.GetAPIServer()
	noted, err := os.ReadFile(server.Path + ".pid")
	if err != nil {
		return err
	}
	var pid int
	if _, err := fmt.Sscan(string(noted), &pid); err != nil {
		return err
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		return fmt.Errorf("killing the API server: %w", err)
	}
	if err := Until(func() (bool, error) { return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH), nil }); err != nil {
		return err
	}
	if err := server.Start(); err != nil {
		return err
	}
	probe, err := discovery.NewDiscoveryClientForConfig(c.Config)
	if err != nil {
		return err
	}
	return Until(func() (bool, error) {
		return probe.RESTClient().Get().AbsPath("/readyz").Do(context.Background()).Error() == nil, nil
	})
}

// Etcd is the URL of the cluster's store.
func (c *Cluster) Etcd() string {
	return c.env.ControlPlane.Etcd.URL.String()
}

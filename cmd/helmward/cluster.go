package main

import (
	"cmp"
	"errors"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// clusterFlags pick a cluster and a namespace as kubectl's do.
type clusterFlags struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
}

func (c *clusterFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "kubeconfig file; unset, KUBECONFIG and then ~/.kube/config")
	flags.StringVar(&c.overrides.CurrentContext, "context", "", "context of the kubeconfig; unset, the current one")
	flags.StringVarP(&c.overrides.Context.Namespace, "namespace", "n", "", "namespace; unset, that of the context")
}

func (c *clusterFlags) loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.kubeconfig
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &c.overrides)
}

func (c *clusterFlags) config() (*rest.Config, error) {
	config, err := c.loader().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster to talk to; set --kubeconfig or KUBECONFIG")
	}
	return config, err
}

// namespace needs no kubeconfig, for the commands that work on files alone. A broken one is reported by config.
func (c *clusterFlags) namespace() string {
	namespace, _, _ := c.loader().Namespace()
	return cmp.Or(namespace, metav1.NamespaceDefault)
}

package testbed

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/testcerts"
)

// ReconcilerUser is the service account that the reconciler is installed with. Cluster.Webhook binds its roles.
const ReconcilerUser = "system:serviceaccount:helmward-system:helmward-reconciler"

// Webhook is where the API server sends admission requests, whether or not a program listens there.
type Webhook struct {
	*Program
	Address, CertDir string
	CA               testcerts.Pair

	cluster    *Cluster
	kubeconfig string
}

// Webhook runs the webhook with no rights but those that it is installed with, and returns when the API server calls it
// by the generated configurations, with a token.
func (c *Cluster) Webhook() (*Webhook, error) {
	w := &Webhook{Address: FreeAddress(), CertDir: filepath.Join(c.Dir, "certificates"), CA: testcerts.NewCA(), cluster: c}
	if err := errors.Join(os.Mkdir(w.CertDir, 0o700), w.Certify(w.CA.Issue()), w.authorise()); err != nil {
		return nil, err
	}
	var err error
	if w.Program, err = w.Replica(w.Address); err != nil {
		return nil, err
	}
	if err := w.register(); err != nil {
		w.Kill()
		return nil, err
	}
	return w, nil
}

func (w *Webhook) authorise() error {
	config := filepath.Join(w.cluster.Root, "config")
	_, roleErr := w.cluster.Kubectl("", "apply", "-f", filepath.Join(config, "default", "namespace.yaml"),
		"-f", filepath.Join(config, "rbac", "webhook.yaml"))
	workloads, readErr := os.ReadFile(filepath.Join(config, "workloads", "manifests.yaml"))
	rbac := slices.DeleteFunc(strings.Split(string(workloads), "\n---\n"), func(document string) bool {
		return !strings.Contains(document, "apiVersion: rbac.authorization.k8s.io")
	})
	_, bindingErr := w.cluster.Kubectl(strings.Join(rbac, "\n---\n"), "apply", "-f", "-")
	var userErr error
	w.kubeconfig, userErr = w.cluster.User("system:serviceaccount:helmward-system:helmward-webhook")
	return errors.Join(roleErr, readErr, bindingErr, userErr)
}

// Replica runs another program with the same certificate and rights, to which the API server sends nothing.
func (w *Webhook) Replica(address string, flags ...string) (*Program, error) {
	return w.cluster.Run(append([]string{"webhook", "--listen=" + address, "--cert-dir=" + w.CertDir, "--kubeconfig=" + w.kubeconfig,
		"--reconciler-user=" + ReconcilerUser}, flags...)...)
}

// Certify puts a certificate where the webhook reads it.
func (w *Webhook) Certify(pair testcerts.Pair) error {
	return errors.Join(os.WriteFile(filepath.Join(w.CertDir, "tls.key"), pair.Key, 0o600), os.WriteFile(filepath.Join(w.CertDir, "tls.crt"), pair.Certificate, 0o600))
}

// Restart replaces the program with one that has these flags, and returns when the API server calls that.
func (w *Webhook) Restart(flags ...string) (err error) {
	w.Kill()
	if w.Program, err = w.Replica(w.Address, flags...); err != nil {
		return err
	}
	return w.awaitCalls()
}

func (w *Webhook) register() error {
	manifests, err := os.ReadFile(filepath.Join(w.cluster.Root, "config", "webhook", "manifests.yaml"))
	if err != nil {
		return err
	}
	ctx, documents := context.Background(), strings.Split(string(manifests), "\n---\n")
	var (
		mutating, announcing admissionregistrationv1.MutatingWebhookConfiguration
		validating           admissionregistrationv1.ValidatingWebhookConfiguration
	)
	for i, configuration := range []client.Object{&mutating, &validating, &announcing} {
		if err := yaml.Unmarshal([]byte(documents[i]), configuration); err != nil {
			return err
		}
	}
	for i := range announcing.Webhooks {
		w.redirect(&announcing.Webhooks[i].ClientConfig)
	}
	for i := range mutating.Webhooks {
		w.redirect(&mutating.Webhooks[i].ClientConfig)
	}
	for i := range validating.Webhooks {
		w.redirect(&validating.Webhooks[i].ClientConfig)
	}
	for _, configuration := range []client.Object{&announcing, &mutating, &validating} {
		if err := w.cluster.Create(ctx, configuration); err != nil {
			return err
		}
	}
	return w.awaitCalls()
}

func (w *Webhook) awaitCalls() error {
	refuser := "validate.helmreleases.helmward.io"
	// A released binary may know no token.
	if usage, _ := w.cluster.Helmward("", "webhook", "--help"); strings.Contains(usage, "--token-secret") {
		refuser = "trusted." + refuser
	}
	return Until(func() (bool, error) {
		// Only the validator, which was registered last, refuses this address.
		probe := &v1.HelmRelease{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "probe"},
			Spec:       v1.HelmReleaseSpec{Chart: v1.Chart{Repository: "https://", Name: "probe"}},
		}
		err := w.cluster.Create(context.Background(), probe, client.DryRunAll)
		return err != nil && strings.Contains(err.Error(), refuser+`" denied the request`), nil
	})
}

func (w *Webhook) redirect(config *admissionregistrationv1.WebhookClientConfig) {
	*config = admissionregistrationv1.WebhookClientConfig{URL: new("https://" + w.Address + ptr.Deref(config.Service.Path, "")), CABundle: w.CA.Certificate}
}

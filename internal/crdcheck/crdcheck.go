// Package crdcheck compares the CRDs in a cluster with those that the binary was built with. An API server drops
// any field that its CRD lacks, without a word, so running on an older CRD loses data.
package crdcheck

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/config/crd"
)

// CRD is a CustomResourceDefinition.
type CRD = apiextensionsv1.CustomResourceDefinition

// ErrStale is wrapped by the error for CRDs that are missing or older than the binary.
var ErrStale = errors.New("update the CRDs with: helmward crds | kubectl apply --server-side --force-conflicts -f -")

// YAML returns the CRDs that are built in, as one stream.
func YAML() []byte {
	return slices.Concat(documents()...)
}

func documents() [][]byte {
	// The files are embedded, so reading them cannot fail.
	names, _ := fs.Glob(crd.Files, "*.yaml")
	all := make([][]byte, len(names))
	for i, name := range names {
		all[i], _ = crd.Files.ReadFile(name)
	}
	return all
}

// BuiltIn returns the CRDs that are built in. Callers must not change them.
var BuiltIn = sync.OnceValue(func() []*CRD {
	var all []*CRD
	for _, document := range documents() {
		parsed := &CRD{}
		if err := yaml.Unmarshal(document, parsed); err != nil {
			panic(err)
		}
		all = append(all, parsed)
	}
	return all
})

// Check reads the CRDs from the API server, and compares them.
func Check(ctx context.Context, reader client.Reader) error {
	var faults []string
	for _, wanted := range BuiltIn() {
		var installed CRD
		switch err := reader.Get(ctx, client.ObjectKey{Name: wanted.Name}, &installed); {
		case apierrors.IsNotFound(err):
			faults = append(faults, notInstalled(wanted))
		case err != nil:
			return fmt.Errorf("reading CRD %s: %w", wanted.Name, err)
		default:
			if lacks := Compare(wanted, &installed); len(lacks) > 0 {
				faults = append(faults, older(wanted, lacks...))
			}
		}
	}
	return stale(faults)
}

func notInstalled(wanted *CRD) string {
	return "CRD " + wanted.Name + " is not installed"
}

func older(wanted *CRD, lacks ...string) string {
	return "CRD " + wanted.Name + " is older than this Helmward: " + strings.Join(lacks, "; ")
}

func stale(faults []string) error {
	if len(faults) > 0 {
		return fmt.Errorf("%s\n%w", strings.Join(faults, "\n"), ErrStale)
	}
	return nil
}

// Compare says what an installed CRD lacks. What it has besides does not matter.
func Compare(wanted, installed *CRD) []string {
	var lacks []string
	for _, version := range wanted.Spec.Versions {
		at := slices.IndexFunc(installed.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
			return v.Name == version.Name && v.Served && v.Schema != nil
		})
		if at < 0 {
			lacks = append(lacks, "it does not serve "+version.Name)
			continue
		}
		has := installed.Spec.Versions[at]
		if fields := missing("", version.Schema.OpenAPIV3Schema, has.Schema.OpenAPIV3Schema); len(fields) > 0 {
			lacks = append(lacks, "it lacks "+strings.Join(fields, ", "))
		}
		if hasStatus(version) && !hasStatus(has) {
			lacks = append(lacks, "it lacks the status subresource")
		}
	}
	if revision(installed) < revision(wanted) {
		lacks = append(lacks, fmt.Sprintf("its %s is %d, not %d or more", v1.CRDRevisionAnnotation, revision(installed), revision(wanted)))
	}
	return lacks
}

func hasStatus(version apiextensionsv1.CustomResourceDefinitionVersion) bool {
	return version.Subresources != nil && version.Subresources.Status != nil
}

func revision(of *CRD) int {
	number, _ := strconv.Atoi(of.Annotations[v1.CRDRevisionAnnotation])
	return number
}

func missing(path string, wanted, installed *apiextensionsv1.JSONSchemaProps) []string {
	var fields []string
	for _, name := range slices.Sorted(maps.Keys(wanted.Properties)) {
		inner, field := wanted.Properties[name], strings.TrimPrefix(path+"."+name, ".")
		if has, ok := installed.Properties[name]; ok {
			fields = append(fields, missing(field, &inner, &has)...)
		} else {
			fields = append(fields, field)
		}
	}
	if wanted.Items != nil {
		if installed.Items == nil || installed.Items.Schema == nil {
			return append(fields, path+"[]")
		}
		fields = append(fields, missing(path+"[]", wanted.Items.Schema, installed.Items.Schema)...)
	}
	if wanted.XPreserveUnknownFields != nil && installed.XPreserveUnknownFields == nil {
		fields = append(fields, path+".*")
	}
	return fields
}

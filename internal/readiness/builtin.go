package readiness

import (
	_ "embed"
	"sync"

	"sigs.k8s.io/yaml"

	v1 "github.com/helmward/helmward/api/v1"
)

//go:embed builtin.yaml
var builtInYAML []byte

// builtIn are the rules for common kinds that the usual conditions misjudge.
var builtIn = sync.OnceValue(func() (rules []v1.HealthCheck) {
	if err := yaml.UnmarshalStrict(builtInYAML, &rules); err != nil {
		panic(err)
	}
	return rules
})

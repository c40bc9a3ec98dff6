package webhook

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// formRules are for the mistakes that people make most. The CRD refuses them too, but in words that give neither the
// value nor the way out. Each returns "" for a value that it leaves to the CRD.
var formRules = []struct {
	path  string
	check func(value any) string
}{
	{"chart.version", quoted},
	{"chart.ref", quoted},
	{"redeployToken", quoted},
	{"interval", duration},
	{"timeout", secondsOrDuration},
	{"installTimeout", secondsOrDuration},
	{"rollback.timeout", secondsOrDuration},
	{"test.timeout", secondsOrDuration},
	{"releaseName", name(validation.IsDNS1123Subdomain, "lower-case letters, digits, dashes and dots")},
	{"targetNamespace", name(validation.IsDNS1123Label, "at most 63 lower-case letters, digits and dashes")},
	{"storageNamespace", name(validation.IsDNS1123Label, "at most 63 lower-case letters, digits and dashes")},
}

// Malformed checks a HelmRelease that may not even fit its type.
func Malformed(raw []byte) field.ErrorList {
	var object struct {
		Spec map[string]any `json:"spec"`
	}
	var errs field.ErrorList
	if json.Unmarshal(raw, &object) == nil {
		for _, rule := range formRules {
			steps := strings.Split(rule.path, ".")
			if value, _, _ := unstructured.NestedFieldNoCopy(object.Spec, steps...); value != nil && rule.check(value) != "" {
				errs = append(errs, field.Invalid(field.NewPath("spec", steps...), value, rule.check(value)))
			}
		}
	}
	return errs
}

func quoted(value any) string {
	switch value.(type) {
	case float64:
		return "YAML reads this as a number, and 1.10 as 1.1; put it in quotes"
	case bool:
		return "YAML reads this as a boolean; put it in quotes"
	default:
		return ""
	}
}

func duration(value any) string {
	if length, err := time.ParseDuration(fmt.Sprint(value)); err != nil || length < time.Second {
		return "must be a duration of 1s or more, such as 30s, 3m or 24h"
	}
	return ""
}

func secondsOrDuration(value any) string {
	if seconds, _ := value.(float64); seconds < 1 && duration(value) != "" {
		return "must be 1 or more seconds without quotes, or a duration such as 5m"
	}
	return ""
}

func name(validate func(string) []string, allowed string) func(any) string {
	return func(value any) string {
		if text, ok := value.(string); ok && len(validate(text)) > 0 {
			return "must be " + allowed + ", with a letter or a digit at each end"
		}
		return quoted(value)
	}
}

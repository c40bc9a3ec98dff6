package main

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// revision is one of Helm's records. It is read with none of Helmward's code, and is kept when its Secret goes.
type revision struct {
	number int
	inputs
	after int
	// objects has the content of each in the manifest, by resource and name.
	objects  map[string]string
	rollback bool
	made     time.Time

	status string
	// cutShort is Helmward's claim that a failure was not the chart's.
	cutShort bool
	// testsRecorded is Helmward's claim that it has seen the revision's test pass.
	testsRecorded bool
	// succeeded and refused stay true once they are: the revision was deployed, or failed for good.
	succeeded, refused bool
	// postHookSucceeded and tested are true once its post hook, and its test, have completed.
	postHookSucceeded, tested bool
	pruned                    bool
}

func readRevision(secret *corev1.Secret) (*revision, error) {
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(secret.Data["release"])))
	if err != nil {
		return nil, err
	}
	var record struct {
		Version  int
		Manifest string
		Config   struct {
			values
			Setting int
		}
		Chart struct {
			Metadata struct {
				Build int `json:"appVersion,string"`
			}
		}
	}
	if err := json.NewDecoder(unzipped).Decode(&record); err != nil {
		return nil, err
	}
	r := &revision{
		number: record.Version, objects: map[string]string{}, rollback: secret.Labels["status"] == "pending-rollback", made: secret.CreationTimestamp.Time,
		inputs: inputs{build: record.Chart.Metadata.Build, edit: record.Config.Edit, setting: record.Config.Setting, broken: record.Config.Broken},
		after:  record.Config.After,
	}
	for document := range strings.SplitSeq(strings.TrimPrefix(record.Manifest, "---\n"), "\n---\n") {
		object, kind, err := decoder.Decode([]byte(document), nil, nil)
		if err != nil {
			return nil, err
		}
		r.objects[strings.ToLower(kind.Kind)+"s/"+object.(client.Object).GetName()] = contentOf(object)
	}
	return r, nil
}

func (r *revision) update(secret *corev1.Secret) {
	outcome, _, _ := strings.Cut(secret.Labels["helmward.io/outcome"], ".")
	r.status, r.cutShort = secret.Labels["status"], outcome == "interrupted" || outcome == "faulted"
	r.testsRecorded = outcome == "tests-passed"
	r.succeeded = r.succeeded || r.status == "deployed"
	r.refused = r.refused || r.status == "failed" && !r.cutShort
}

func (r *revision) noteJob(name string, status batchv1.JobStatus) {
	r.postHookSucceeded = r.postHookSucceeded || name == postHook && status.Succeeded > 0
	r.tested = r.tested || name == testHook && status.Succeeded > 0
}

func (r *revision) has(object string) bool {
	_, ok := r.objects[object]
	return ok
}

func (r *revision) pending() bool {
	return strings.HasPrefix(r.status, "pending-") || r.status == "uninstalling"
}

// contentOf is what the chart's inputs decide of an object.
func contentOf(object runtime.Object) string {
	var fields []string
	switch object := object.(type) {
	case *corev1.ConfigMap:
		for key, value := range object.Data {
			fields = append(fields, key+"="+value)
		}
	case *appsv1.Deployment:
		container := object.Spec.Template.Spec.Containers[0]
		fields = append(fields, container.Image, fmt.Sprint("replicas=", *object.Spec.Replicas))
		for _, variable := range container.Env {
			fields = append(fields, variable.Name)
		}
	}
	slices.Sort(fields)
	return strings.Join(fields, " ")
}

package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "github.com/helmward/helmward/api/v1"
)

// addTree shows the inventory: the release, under it the namespaces, and under each its objects by kind and name.
func addTree(t *table, release *v1.HelmRelease) {
	status := release.Status
	if len(status.Inventory) == 0 && status.InventoryOmitted == 0 {
		return
	}
	byNamespace := map[string][]v1.InventoryEntry{}
	for _, entry := range status.Inventory {
		byNamespace[entry.Namespace] = append(byNamespace[entry.Namespace], entry)
	}
	t.row()
	t.row("OBJECT", "HEALTH", "SINCE", "DRIFTED", "MESSAGE")
	t.branch("", heading(fmt.Sprintf("%s, revision %d", release.GetReleaseName(), status.InventoryRevision), caveat(release))...)
	namespaces := slices.Sorted(maps.Keys(byNamespace))
	for i, namespace := range namespaces {
		fork, trunk := twig(i == len(namespaces)-1 && status.InventoryOmitted == 0)
		title := "namespace " + namespace
		if namespace == "" {
			title = "cluster-wide"
		}
		t.branch(fork, heading(title, "")...)
		entries := byNamespace[namespace]
		slices.SortStableFunc(entries, func(a, b v1.InventoryEntry) int {
			return cmp.Or(strings.Compare(a.Kind, b.Kind), strings.Compare(a.Name, b.Name))
		})
		for j, entry := range entries {
			fork, _ := twig(j == len(entries)-1)
			t.branch(trunk+fork, leaf(entry)...)
		}
	}
	if status.InventoryOmitted > 0 {
		fork, _ := twig(true)
		t.branch(fork, heading(fmt.Sprintf("%d more", status.InventoryOmitted), "omitted from the status, healthy ones first")...)
	}
}

// twig returns the lines that lead to a node, and those that pass by its children.
func twig(last bool) (fork, trunk string) {
	if last {
		return "└─ ", "   "
	}
	return "├─ ", "│  "
}

// heading has a cell for each column, as a shorter row would end their alignment.
func heading(title, message string) []string {
	return []string{title, "", "", "", message}
}

func leaf(entry v1.InventoryEntry) []string {
	since, drifted := "-", "-"
	if entry.Since != nil {
		since = localTime(entry.Since.Time)
	}
	var messages []string
	if entry.Message != "" {
		messages = append(messages, entry.Message)
	}
	if entry.Drift != "" {
		drifted, messages = "True", append(messages, "drift: "+entry.Drift)
	}
	return []string{entry.Kind + " " + entry.Name, string(entry.Health), since, drifted, strings.Join(messages, "; ")}
}

// caveat warns of an inventory that was written before the spec last changed.
func caveat(release *v1.HelmRelease) string {
	if release.Status.ObservedGeneration != release.Generation {
		return "as last seen for an earlier spec"
	}
	return ""
}

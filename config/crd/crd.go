// Package crd embeds the generated CustomResourceDefinitions in the binary.
package crd

import "embed"

// Files holds one YAML file for each CRD.
//
//go:embed helmward.io_*.yaml
var Files embed.FS

apiVersion: v2
name: helmward
description: An admission webhook and a reconciler for Helm releases
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
annotations:
  artifacthub.io/license: Apache-2.0

apiVersion: v2
name: proctor
description: A Kubernetes operator that benchmarks coding agents
type: application
version: 0.4.0
appVersion: 0.4.0
kubeVersion: ">=1.31.0-0"

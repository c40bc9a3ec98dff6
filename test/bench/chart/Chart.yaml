apiVersion: v2
name: web
description: A small web service, for the benchmark
version: 1.0.0
appVersion: "1.0"

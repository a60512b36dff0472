apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - worker
  - page
  - monitoring  # needs the Prometheus Operator
  - scaling  # needs KEDA
labels:
  - pairs:
      app.kubernetes.io/name: trace-classifier
images:
  - name: trace-classifier
    newName: trace-classifier  # where you pushed the image
    newTag: 0.1.0

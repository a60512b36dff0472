apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
# The generated name holds a hash, so a change to these files rolls the workers. To have them reload a
# rubric with no restart, add `options: {disableNameSuffixHash: true}`; changed settings then need a rollout by hand.
configMapGenerator:
  - name: trace-classifier
    files:
      - settings.yaml

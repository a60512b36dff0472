# One page for all the workers, with their settings and rubric. It keeps no state: a new pod reads the last week again.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: trace-classifier-page
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: trace-classifier-page
  template:
    metadata:
      labels:
        app.kubernetes.io/name: trace-classifier-page
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: page
          image: trace-classifier
          args: [serve, "kafka:", --port, "9465"]
          env:
            - name: CLASSIFIER_CONFIG
              value: /etc/trace-classifier/settings.yaml
          ports:
            - name: page
              containerPort: 9465
          startupProbe:
            httpGet: {path: /healthz, port: page}
            periodSeconds: 2
            failureThreshold: 60
          # No readiness probe: the page itself says when it is catching up or cannot read, and must be reachable to say so.
          livenessProbe:
            httpGet: {path: /healthz, port: page}
            periodSeconds: 15
            timeoutSeconds: 10
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {cpu: 1500m, memory: 640Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: settings, mountPath: /etc/trace-classifier, readOnly: true}
            - {name: kafka-secret, mountPath: /etc/kafka-secret, readOnly: true}
      volumes:
        - name: settings
          configMap:
            name: trace-classifier
        - name: kafka-secret
          secret:
            secretName: trace-classifier-kafka
            defaultMode: 288  # 0440

# The page has no authentication. Put your own in front of it before you expose it outside the cluster.
apiVersion: v1
kind: Service
metadata:
  name: trace-classifier-page
spec:
  selector:
    app.kubernetes.io/name: trace-classifier-page
  ports:
    # Not `http`, which the ServiceMonitor would scrape.
    - name: page
      port: 9465
      targetPort: page

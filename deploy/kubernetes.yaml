# Runs "parley bench" as four ranks, one to a pod. Set the image, and then:
#
#   openssl rand -hex 32 | kubectl create secret generic parley --from-file=secret=/dev/stdin
#   kubectl apply -f deploy/kubernetes.yaml
#   kubectl logs --prefix --tail=-1 -l job-name=parley
apiVersion: v1
kind: Service
metadata:
  name: parley
spec:
  clusterIP: None # gives each pod a name, such as parley-0.parley
  publishNotReadyAddresses: true
  selector:
    job-name: parley
---
apiVersion: batch/v1
kind: Job
metadata:
  name: parley
spec:
  completionMode: Indexed # the index is the rank
  completions: 4 # this, parallelism and PARLEY_SIZE must be equal
  parallelism: 4
  backoffLimit: 0 # a new pod cannot take a dead rank's place
  template:
    spec:
      subdomain: parley
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: rank
          image: registry.example.com/parley:latest
          args: [bench, --quick]
          env:
            - name: PARLEY_SIZE
              value: "4"
            - name: PARLEY_RENDEZVOUS
              value: "parley-0.parley:29500"
            - name: PARLEY_START_TIMEOUT # pods wait for nodes and images
              value: "10m"
            - name: PARLEY_SECRET
              valueFrom:
                secretKeyRef: {name: parley, key: secret}
          resources:
            requests: {cpu: "1"}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}

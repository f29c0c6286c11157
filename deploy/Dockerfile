# An image that holds one Parley program and nothing else. From the root of a module:
#
#   docker build -f deploy/Dockerfile -t parley .
#   docker build -f deploy/Dockerfile -t pi --build-arg PROGRAM=./examples/pi .
FROM golang:1.26 AS build
ARG PROGRAM=./cmd/parley
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /program "$PROGRAM"

FROM scratch
COPY --from=build /program /program
USER 65532:65532
ENTRYPOINT ["/program"]

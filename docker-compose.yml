# For real Slack: the playground answers only its own machine. See docs/deploying.md.
name: countersign

# Docker's default log is never rotated.
x-logging: &logging
  driver: json-file
  options: { max-size: 10m, max-file: "5" }

x-countersign: &countersign
  build:
    context: .
    args:
      CHROMIUM: ${CHROMIUM:-false}
  env_file: .env
  environment:
    SLACK_BOT_TOKEN: ${SLACK_BOT_TOKEN:?Set it in .env. For the playground, use npm start.}
    DATABASE_URL: postgres://countersign:${POSTGRES_PASSWORD:?Set it in .env to a random string of letters and digits.}@postgres/countersign
    REDIS_URL: redis://redis:6379
    HOST: 0.0.0.0
    PORT: "3000"
    COUNTERSIGN_DATA: /data
  volumes:
    # Docker would otherwise make a folder in place of a missing file.
    - type: bind
      source: ./countersign.yaml
      target: /config/countersign.yaml
      read_only: true
      bind: { create_host_path: false }
    - ./tools:/config/tools
    - data:/data
  healthcheck:
    test:
      - CMD
      - node
      - -e
      - "fetch('http://127.0.0.1:' + process.env.PORT + '/readyz').then((r) => process.exit(r.ok ? 0 : 1))"
    interval: 10s
    timeout: 5s
    start_period: 60s
  # In a container, localhost is the container. This name is the host, for a model or a server that runs there.
  extra_hosts: ["host.docker.internal:host-gateway"]
  logging: *logging
  # Reaps what Chromium and MCP servers leave behind.
  init: true
  # Longer than COUNTERSIGN_SHUTDOWN_SECONDS, so that started calls can finish.
  stop_grace_period: 45s
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  bot:
    <<: *countersign
    command: [start]
    ports: ["127.0.0.1:${PORT:-3000}:3000"]
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }

  # docker compose up -d --scale worker=4
  worker:
    <<: *countersign
    command: [start, --role, worker]
    # The bot sets the policy that workers judge by.
    depends_on:
      bot: { condition: service_healthy }

  postgres:
    image: postgres:17-bookworm
    # Statements and the details of errors hold payloads, so they stay out of the log.
    command: [postgres, -c, max_connections=300, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: countersign
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env to a random string of letters and digits.}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the image's first start runs a temporary server on the socket alone.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, countersign]
      interval: 5s
      start_period: 60s
    logging: *logging
    shm_size: 256mb
    stop_grace_period: 60s
    restart: unless-stopped

  redis:
    image: redis:7-bookworm
    command: [redis-server, --maxmemory-policy, noeviction, --appendonly, "yes"]
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 5s
      start_period: 30s
    logging: *logging
    restart: unless-stopped

volumes:
  data:
  postgres:
  redis:

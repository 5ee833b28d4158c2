# WHYBOARD_TOKEN=$(openssl rand -hex 24) docker compose up -d
services:
  whyboard:
    build: .
    image: whyboard
    ports:
      - "127.0.0.1:8050:8050" # reach it through a proxy that adds TLS; see docs/hosting.md
    environment:
      WHYBOARD_TOKEN: ${WHYBOARD_TOKEN:?Set WHYBOARD_TOKEN to a long random secret}
      WHYBOARD_URL: ${WHYBOARD_URL:-}
    volumes:
      - data:/data
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

volumes:
  data:

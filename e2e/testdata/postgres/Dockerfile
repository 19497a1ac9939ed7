FROM debian:13-slim
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends postgresql-common \
 && echo 'create_main_cluster = false' >> /etc/postgresql-common/createcluster.conf \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends postgresql \
 && ln -s /usr/lib/postgresql/*/bin /opt/postgres \
 && install -d -o postgres -m 700 /data \
 && rm -rf /var/lib/apt/lists/*
ENV PATH=/opt/postgres:$PATH PGDATA=/data
USER postgres
VOLUME /data
STOPSIGNAL SIGINT
CMD [ -f /data/PG_VERSION ] || { initdb --no-sync && echo 'host all all all trust' >> /data/pg_hba.conf; }; exec postgres -h '*'
# scripts/test-engines.sh finds the image by this.
LABEL agentbox.test=postgres

//! TLS, through a terminator on loopback in front of the server.

use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::wide;
use asl_temporal::Launch;
use asl_temporal::temporalio_client::{Connection, ConnectionOptions, TlsOptions, Url};
use tokio::net::{TcpListener, TcpStream};
use tokio::process::Command;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::processes::worker;
use crate::{PATIENCE, address, builder, json};

#[tokio::test]
async fn clients_and_workers_connect_only_to_a_server_that_they_trust() {
    let folder = tempfile::tempdir().unwrap();
    let url = terminate_tls(folder.path()).await;
    let certificate = folder.path().join("certificate.pem");

    let error = builder("tls").connect(&url).await.unwrap_err();
    assert!(error.to_string().contains("UnknownIssuer"), "{error}");

    // The worker trusts it as one of the system's roots, and the client through its own options.
    let mut worker = worker(&url, "tls");
    let mut worker = worker.env("SSL_CERT_FILE", &certificate).spawn().unwrap();
    let tls = TlsOptions::builder().server_root_ca_cert(std::fs::read(&certificate).unwrap());
    let options = ConnectionOptions::new(Url::parse(&url).unwrap()).tls_options(tls.build());
    let connection = Box::pin(Connection::connect(options.build())).await;
    let temporal = builder("tls").with_connection(connection.unwrap());
    let workflow = wide::Workflow::with_handler(Probe::default());
    let launch = Launch::new(&workflow, "tls", json("[21]"));
    let execution = temporal.start(launch).await.unwrap();
    tokio::select! {
        output = tokio::time::timeout(PATIENCE, execution.result()) => {
            assert_eq!(output.unwrap().unwrap(), json("[42]"));
        }
        status = worker.wait() => panic!("the worker ended with {status:?}"),
    }
}

/// Makes a self-signed `certificate.pem` in `folder`, and gives the URL that serves with it.
async fn terminate_tls(folder: &Path) -> String {
    let arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \
        -subj /CN=loopback -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE \
        -keyout key.pem -out certificate.pem";
    let mut openssl = Command::new("openssl");
    openssl
        .args(arguments.split_whitespace())
        .current_dir(folder);
    assert!(
        openssl
            .stderr(Stdio::null())
            .status()
            .await
            .unwrap()
            .success()
    );
    let certificate = CertificateDer::from_pem_file(folder.join("certificate.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(folder.join("key.pem")).unwrap();
    #[expect(deprecated, reason = "the SDKs bring `ring`, and no other provider")]
    let config = ServerConfig::builder_with_provider(Arc::new(ring::default_provider()));
    let config = config
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth();
    let mut config = config.with_single_cert(vec![certificate], key).unwrap();
    config.alpn_protocols = vec![b"h2".to_vec()];
    let acceptor = TlsAcceptor::from(Arc::new(config));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let handshake = acceptor.accept(client);
            tokio::spawn(async move {
                let (mut client, mut server) =
                    (handshake.await?, TcpStream::connect(address()).await?);
                tokio::io::copy_bidirectional(&mut client, &mut server).await
            });
        }
    });
    url
}

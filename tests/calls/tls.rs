//! wss, with an authority of the user's own.

use std::io::Read;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::*;

/// A server's settings for 127.0.0.1, and the PEM file of the authority that signed for it.
#[expect(deprecated, reason = "the product uses ring too")]
fn private_authority() -> (Arc<ServerConfig>, String) {
    let (server, authority) = crate::support::private_authority();
    let chain = vec![CertificateDer::from_pem_slice(server.as_bytes()).unwrap()];
    let key = PrivateKeyDer::from_pem_slice(server.as_bytes()).unwrap();
    let config = ServerConfig::builder().with_no_client_auth().with_single_cert(chain, key);
    (Arc::new(config.unwrap()), authority)
}

#[test]
fn a_private_authority_is_trusted_once_it_is_named() {
    let (config, authority) = private_authority();
    let secured = move |stream| StreamOwned::new(ServerConnection::new(config).unwrap(), stream);
    let url = |port| format!("wss://127.0.0.1:{port}/ws");

    let refused = secured.clone();
    let (port, _) = mock::listen(|stream| refused(stream).read(&mut [0]).is_err());
    let failure = expect_failure(&run(ASK, &url(port), &[]), "connect_failed", "certificate");
    assert!(failure["hint"].as_str().unwrap().contains("SSL_CERT_FILE"));

    let (port, _) = mock::listen(|stream| {
        let mut bot = Bot::ready(secured(stream));
        bot.wait_for("send-text");
        bot.write("Berlin.");
        bot.stay();
    });
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", ASK);
    let mut command = sandbox.command();
    command.env("SSL_CERT_FILE", sandbox.write("authority.pem", authority));
    Run::of(command.args(["run", "s.yaml", "--bot-url", &url(port)])).expect_exit(0);
}

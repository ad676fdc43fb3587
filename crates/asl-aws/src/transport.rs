//! What an `SdkConfig` gives: an HTTP client, credentials and configured endpoints.

use std::fmt;
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use aws_smithy_runtime::client::auth::no_auth::NoAuthRuntimePluginV2;
use aws_smithy_runtime::client::defaults;
use aws_smithy_runtime::client::identity::IdentityCache;
use aws_smithy_runtime::client::orchestrator::endpoints::StaticUriEndpointResolver;
use aws_smithy_runtime::client::retries::strategy::NeverRetryStrategy;
use aws_smithy_runtime_api::client::auth::static_resolver::StaticAuthSchemeOptionResolver;
use aws_smithy_runtime_api::client::behavior_version::BehaviorVersion;
use aws_smithy_runtime_api::client::http::{
    HttpClient, HttpConnector, HttpConnectorSettings, SharedHttpConnector,
};
use aws_smithy_runtime_api::client::identity::{
    Identity, ResolveCachedIdentity, SharedIdentityResolver,
};
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_runtime_api::client::runtime_plugin::{RuntimePlugin, SharedRuntimePlugin};
use aws_smithy_runtime_api::http::{Request, Response};
use aws_smithy_types::body::SdkBody;
use aws_smithy_types::config_bag::ConfigBag;
use aws_types::SdkConfig;
use aws_types::service_config::ServiceConfigKey;
use http_body_util::{BodyExt, LengthLimitError, Limited};

pub const USER_AGENT: &str = concat!("asl-aws/", env!("CARGO_PKG_VERSION"));

pub struct Transport {
    pub config: SdkConfig,
    components: RuntimeComponents,
    /// Made on first use, since that reads the system's certificates.
    connector: OnceLock<Option<SharedHttpConnector>>,
}

/// How large a reply may be, and how long the whole exchange may take.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub bytes: usize,
    pub time: Duration,
}

/// What AWS allows an HTTP Task.
pub const HTTP_BOUNDS: Bounds = Bounds {
    bytes: 256 << 10,
    time: Duration::from_mins(1),
};

/// Why there is no reply.
pub enum Fault {
    TooLarge(usize),
    TimedOut(Duration),
    Other(String),
}

impl Transport {
    pub fn new(config: SdkConfig) -> Self {
        Self {
            components: components(&config),
            config,
            connector: OnceLock::new(),
        }
    }

    /// Sends one request, and reads the whole reply. It follows no redirect.
    pub async fn send(&self, request: Request, bounds: Bounds) -> Result<Response, Fault> {
        let connector = self.connector().ok_or_else(|| {
            Fault::Other(
                "there is no HTTP client: give the `SdkConfig` one, or turn on the feature \
                 `default-https-client` of `aws-config`"
                    .into(),
            )
        })?;
        let exchange = async {
            let reply = connector.call(request).await;
            let mut response = reply.map_err(|error| Fault::of(&error))?;
            let body = Limited::new(response.take_body(), bounds.bytes).collect();
            let body = body.await.map_err(|error| {
                if error.is::<LengthLimitError>() {
                    Fault::TooLarge(bounds.bytes)
                } else {
                    Fault::of(&*error)
                }
            })?;
            *response.body_mut() = SdkBody::from(body.to_bytes());
            Ok(response)
        };
        let timed = tokio::time::timeout(bounds.time, exchange).await;
        timed.unwrap_or(Err(Fault::TimedOut(bounds.time)))
    }

    /// The configured credentials, through the cache that the program's other clients use.
    pub async fn identity(&self) -> Result<Identity, Fault> {
        let provider = (self.config.credentials_provider())
            .ok_or_else(|| Fault::Other("the `SdkConfig` has no credentials".into()))?;
        let (cache, bag) = (self.components.identity_cache(), ConfigBag::base());
        let resolver = SharedIdentityResolver::new(provider);
        let identity = cache.resolve_cached_identity(resolver, &self.components, &bag);
        identity.await.map_err(|error| Fault::of(&*error))
    }

    pub fn now(&self) -> SystemTime {
        self.components.time_source().unwrap_or_default().now()
    }

    /// The endpoint that replaces AWS's own. As in the SDKs, one that the program set comes first,
    /// then the service's in the environment or the profile, and then the general one.
    pub fn configured_endpoint(&self, service_id: &str) -> Option<String> {
        let general = || self.config.endpoint_url().map(str::to_owned);
        if self.config.get_origin("endpoint_url").is_client_config() {
            return general();
        }
        let key = ServiceConfigKey::builder()
            .service_id(service_id)
            .env("AWS_ENDPOINT_URL")
            .profile("endpoint_url");
        let own = (self.config.service_config().zip(key.build().ok()))
            .and_then(|(settings, key)| settings.load_config(key));
        own.filter(|url| !url.trim().is_empty()).or_else(general)
    }

    fn connector(&self) -> Option<&SharedHttpConnector> {
        let make = || {
            let mut settings = HttpConnectorSettings::builder();
            if let Some(timeouts) = self.config.timeout_config() {
                settings
                    .set_connect_timeout(timeouts.connect_timeout())
                    .set_read_timeout(timeouts.read_timeout());
            }
            let client = self.components.http_client()?;
            Some(client.http_connector(&settings.build(), &self.components))
        };
        self.connector.get_or_init(make).as_ref()
    }
}

/// The SDKs' defaults under the program's own choices. The HTTP client and the cache of credentials
/// ask for a full set, though only the SDKs' orchestrator uses the resolvers and the retry strategy.
fn components(config: &SdkConfig) -> RuntimeComponents {
    let version = (config.behavior_version()).unwrap_or_else(BehaviorVersion::latest);
    let plugins = [
        defaults::default_http_client_plugin_v2(version),
        defaults::default_sleep_impl_plugin(),
        defaults::default_time_source_plugin(),
        Some(SharedRuntimePlugin::new(NoAuthRuntimePluginV2::new())),
    ];
    let mut builder = RuntimeComponents::builder("asl-aws")
        .with_auth_scheme_option_resolver(Some(StaticAuthSchemeOptionResolver::new(Vec::new())))
        .with_endpoint_resolver(Some(StaticUriEndpointResolver::uri("")))
        .with_retry_strategy(Some(NeverRetryStrategy::new()))
        .with_identity_cache(Some(IdentityCache::lazy().build()));
    for plugin in plugins.into_iter().flatten() {
        let added = plugin.runtime_components(&builder).into_owned();
        builder = builder.merge_from(&added);
    }
    let own = RuntimeComponents::builder("SdkConfig")
        .with_http_client(config.http_client())
        .with_identity_cache(config.identity_cache())
        .with_sleep_impl(config.sleep_impl())
        .with_time_source(config.time_source());
    (builder.merge_from(&own).build()).expect("every required component is set above")
}

pub fn body(response: &Response) -> &[u8] {
    response.body().bytes().unwrap_or_default()
}

impl Fault {
    pub fn of(error: &(dyn std::error::Error + 'static)) -> Self {
        let chain = std::iter::successors(Some(error), |error| error.source());
        let messages: Vec<_> = chain.map(ToString::to_string).collect();
        Self::Other(messages.join(": "))
    }

    /// The Task's error, which is `name` unless the reply was too large.
    pub fn named(&self, name: &str) -> asl_runtime::TaskError {
        let name = match self {
            Self::TooLarge(_) => "States.DataLimitExceeded",
            _ => name,
        };
        asl_runtime::TaskError::new(name, self)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge(bytes) => write!(formatter, "The reply has more than {bytes} bytes."),
            Self::TimedOut(time) => write!(formatter, "There was no whole reply within {time:?}."),
            Self::Other(reason) => write!(formatter, "The request could not be made: {reason}"),
        }
    }
}

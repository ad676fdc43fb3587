//! Starts a second, and their latency, on our server and on moto's. `benches/server` runs it.
//!
//! Ours runs in a process of its own, as moto does. Each client has a connection, and sends its
//! next `StartExecution` as soon as it has the last one's reply.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use asl_durable::Store;
use asl_server::Server;
use serde_json::{Value, json};

asl_runtime::asl! {
    #[asl(dialect = "aws")]
    mod greet = "benches/greet.asl.json";
}

/// The second of these names no real key. moto reads the service and the region from it.
const HEADERS: &str = "content-type: application/x-amz-json-1.0\r\n\
    authorization: AWS4-HMAC-SHA256 Credential=test/20240101/us-east-1/states/aws4_request, \
    SignedHeaders=host, Signature=0\r\n";

const PERIOD: Duration = Duration::from_secs(5);

struct Client {
    address: SocketAddr,
    connection: Option<BufReader<TcpStream>>,
}

impl Client {
    fn new(address: SocketAddr) -> Self {
        assert!(address.ip().is_loopback(), "{address} is not on loopback");
        Self {
            address,
            connection: None,
        }
    }

    fn call(&mut self, operation: &str, arguments: &Value) -> Value {
        let mut connection = (self.connection.take())
            .unwrap_or_else(|| BufReader::new(TcpStream::connect(self.address).unwrap()));
        let (address, body) = (self.address, arguments.to_string());
        let request = format!(
            "POST / HTTP/1.1\r\nhost: {address}\r\n{HEADERS}content-length: {}\r\n\
             x-amz-target: AWSStepFunctions.{operation}\r\n\r\n{body}",
            body.len()
        );
        connection.get_mut().write_all(request.as_bytes()).unwrap();
        let mut head = String::new();
        while connection.read_line(&mut head).unwrap() > 2 {}
        head.make_ascii_lowercase();
        let length = head
            .lines()
            .find_map(|it| it.strip_prefix("content-length: "));
        let mut body = vec![0; length.unwrap().parse().unwrap()];
        connection.read_exact(&mut body).unwrap();
        assert_eq!(&head[9..12], "200", "{}", String::from_utf8_lossy(&body));
        // moto's server closes each connection.
        self.connection = Some(connection).filter(|_| !head.contains("connection: close"));
        serde_json::from_slice(&body).unwrap()
    }
}

/// Prints a row of the table, and gives the starts a second.
fn measure(server: &str, address: SocketAddr, machine: &Value, clients: usize) -> f64 {
    let began = Instant::now();
    let run = |number| {
        let (mut client, mut latencies) = (Client::new(address), Vec::new());
        while began.elapsed() < PERIOD {
            let name = format!("{number}-{}", latencies.len());
            let arguments =
                json!({"stateMachineArn": machine, "name": name, "input": r#"{"name":"Ada"}"#});
            let sent = Instant::now();
            client.call("StartExecution", &arguments);
            latencies.push(sent.elapsed());
        }
        latencies
    };
    let mut latencies: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = (0..clients)
            .map(|it| scope.spawn(move || run(it)))
            .collect();
        threads
            .into_iter()
            .flat_map(|it| it.join().unwrap())
            .collect()
    });
    let rate = f64::from(u32::try_from(latencies.len()).unwrap()) / began.elapsed().as_secs_f64();
    latencies.sort_unstable();
    let [median, tail] = [50, 99].map(|rank| latencies[latencies.len() * rank / 100]);
    println!("| {server} | {clients} | {rate:.0} | {median:.1?} | {tail:.1?} |");
    rate
}

fn ours(clients: usize) -> f64 {
    // The temporary folder may be in memory, where a commit costs nothing.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let mut command = Command::new(env::current_exe().unwrap());
    command.env("SERVED_STORE", folder.path().join("store.db"));
    let mut server = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let address = lines.next().unwrap().unwrap().parse().unwrap();
    let machines = Client::new(address).call("ListStateMachines", &json!({}));
    let machine = &machines["stateMachines"][0]["stateMachineArn"];
    let rate = measure("asl-server", address, machine, clients);
    // This closes its input, which ends it.
    server.wait().unwrap();
    rate
}

fn moto(address: SocketAddr, clients: usize) -> f64 {
    let arguments = json!({
        "name": format!("greet-{clients}"),
        "definition": include_str!("greet.asl.json"),
        "roleArn": "arn:aws:iam::123456789012:role/bench",
    });
    let machine = Client::new(address).call("CreateStateMachine", &arguments);
    measure("moto", address, &machine["stateMachineArn"], clients)
}

#[tokio::main]
async fn serve(path: String) {
    let store = Store::builder(path).serve(&greet::Workflow::new(()));
    let server = Server::new(store.open().await.unwrap().client());
    let listener = server.bind((Ipv4Addr::LOCALHOST, 0).into()).await.unwrap();
    println!("{}", listener.local_addr());
    let input_ends = tokio::task::spawn_blocking(|| std::io::stdin().read(&mut [0]));
    listener
        .serve(async { _ = input_ends.await })
        .await
        .unwrap();
}

fn main() {
    if let Ok(path) = env::var("SERVED_STORE") {
        return serve(path);
    }
    let baseline = env::var("MOTO_ADDRESS").ok().map(|it| it.parse().unwrap());
    println!("| Server | Clients | Starts a second | Median | 99th percentile |");
    println!("|---|---|---|---|---|");
    let ratios =
        [1, 64].map(|clients| (clients, ours(clients), baseline.map(|it| moto(it, clients))));
    for (clients, ours, theirs) in ratios {
        if let Some(theirs) = theirs {
            println!("With {clients}: {:.1} times moto's rate.", ours / theirs);
        }
    }
}

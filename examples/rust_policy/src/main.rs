//! The policy of examples/own_policy, built from protos/ alone: `cargo run`.

use std::{env, error::Error, pin::Pin};

use tokio_stream::{Stream, StreamExt};
use tonic::transport::{Server, server::TcpIncoming};
use tonic::{Request, Response, Status, Streaming};

#[expect(dead_code, reason = "a policy uses only some of the messages")]
mod orch {
    tonic::include_proto!("orch.v1");
}
use orch::policy_server::{Policy, PolicyServer};
use orch::*;

const MAX_MESSAGE_BYTES: usize = 64 << 20;
const GAIN: f64 = 10.0;

fn act(state: [f64; 8], step: u32) -> [f64; 7] {
    let target = [0.0, 0.0, if step < 60 { 0.82 } else { 1.0 }]; // metres
    let [x, y, z] = [0, 1, 2].map(|i| (GAIN * (target[i] - state[i])).clamp(-1.0, 1.0));
    [x, y, z, 0.0, 0.0, 0.0, if step < 45 { -1.0 } else { 1.0 }]
}

fn identity() -> Identity {
    Identity {
        name: "grab-rust".into(),
        code: env!("CARGO_PKG_VERSION").into(),
        ..Default::default()
    }
}

fn state(observation: &Observation) -> Option<[f64; 8]> {
    match observation.values.get("state")?.kind.as_ref()? {
        value::Kind::Json(text) => serde_json::from_str(text).ok(),
        value::Kind::Tensor(tensor) if tensor.r#type() == DataType::Float64 => {
            let (numbers, rest) = tensor.data.as_chunks::<8>();
            let numbers: [_; 8] = numbers.try_into().ok()?;
            (tensor.shape == [8] && rest.is_empty()).then(|| numbers.map(f64::from_le_bytes))
        }
        _ => None,
    }
}

fn chunk(action: [f64; 7]) -> Chunk {
    let kind = Some(value::Kind::Tensor(Tensor {
        r#type: DataType::Float64.into(),
        shape: vec![7],
        data: action.iter().flat_map(|x| x.to_le_bytes()).collect(),
    }));
    Chunk {
        actions: vec![Value { kind }],
        ..Default::default()
    }
}

/// `step` is all of an episode's state, and None before its start.
fn answer(step: &mut Option<u32>, request: ActRequest) -> Result<ActResponse, Status> {
    let kind = match (request.kind, *step) {
        (Some(act_request::Kind::Start(_)), None) => {
            *step = Some(0);
            act_response::Kind::Identity(identity())
        }
        (Some(act_request::Kind::Observation(observation)), Some(now)) => {
            let state = state(&observation)
                .ok_or_else(|| Status::invalid_argument("The state must be 8 doubles."))?;
            *step = Some(now + 1);
            act_response::Kind::Chunk(chunk(act(state, now)))
        }
        _ => {
            return Err(Status::invalid_argument(
                "Send one start, then observations.",
            ));
        }
    };
    Ok(ActResponse { kind: Some(kind) })
}

struct Grab;

#[tonic::async_trait]
impl Policy for Grab {
    type ActStream = Pin<Box<dyn Stream<Item = Result<ActResponse, Status>> + Send>>;

    async fn describe(
        &self,
        _: Request<DescribeRequest>,
    ) -> Result<Response<PolicyDescription>, Status> {
        let names = ["dx", "dy", "dz", "drx", "dry", "drz", "gripper"];
        Ok(Response::new(PolicyDescription {
            identity: Some(identity()),
            action: Some(ActionSpec {
                kind: ActionKind::HandDelta.into(),
                names: names.map(String::from).into(),
                low: vec![-1.0; 7],
                high: vec![1.0; 7],
                gripper: Gripper::HighCloses.into(),
                rotation: Rotation::AxisAngle.into(),
            }),
            deterministic: true,
            ..Default::default()
        }))
    }

    async fn act(
        &self,
        requests: Request<Streaming<ActRequest>>,
    ) -> Result<Response<Self::ActStream>, Status> {
        let (requests, mut step) = (requests.into_inner(), None);
        let answers = requests.map(move |request| answer(&mut step, request?));
        Ok(Response::new(Box::pin(answers)))
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let address = env::var("ORCH_LISTEN").unwrap_or("127.0.0.1:50051".into());
    let incoming = TcpIncoming::bind(address.parse()?)?.with_nodelay(Some(true));
    let bound = incoming.local_addr()?;
    if !bound.ip().is_loopback() && env::var("ORCH_INSECURE").as_deref() != Ok("1") {
        return Err("This example has no TLS: set ORCH_INSECURE=1 to leave loopback.".into());
    }
    let (_reporter, health) = tonic_health::server::health_reporter();
    let reflection = tonic_reflection::server::Builder::configure()
        .register_encoded_file_descriptor_set(include_bytes!(concat!(
            env!("OUT_DIR"),
            "/orch.binpb"
        )))
        .build_v1()?;
    eprintln!("Serving Policy on {bound}");
    Server::builder()
        .add_service(health)
        .add_service(reflection)
        .add_service(PolicyServer::new(Grab).max_decoding_message_size(MAX_MESSAGE_BYTES))
        .serve_with_incoming(incoming)
        .await?;
    Ok(())
}

use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=../../protos");
    let files = protox::compile(["orch/v1/policy.proto"], ["../../protos"])?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("orch.binpb"), files.encode_to_vec())?;
    let stubs = tonic_prost_build::configure().build_client(false);
    Ok(stubs.compile_fds(files)?)
}

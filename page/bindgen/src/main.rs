//! `bindgen ENGINE FOLDER` writes the engine and its JavaScript glue. The whole `wasm-bindgen` command, which does the same,
//! takes several times as long to build.

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, engine, folder] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: bindgen ENGINE FOLDER".into());
    };
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(engine)
        .out_name("engine")
        .web(true)?
        .omit_default_module_path(false)
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(folder)?;
    Ok(())
}

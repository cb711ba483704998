//! A match contract as a compiler built it: the built-in one, or anyone's from a forge or Hardhat artifact.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use alloy::dyn_abi::DynSolValue;
use alloy::json_abi::{ContractObject, Param};
use alloy::primitives::{Address, Bytes, U256};
use alloy::sol_types::{SolCall, SolEvent};

use super::abi::{self, Abi};
use super::single::bindings::{self, Rps};
use crate::rules::terms::Terms;
use crate::rules::text::{count, excerpt};
use crate::system::files;
use crate::{Error, Result};

/// With its syntax tree, a large contract's artifact takes a few.
const MOST_MIB: u64 = 32;

/// What the simulator needs of a contract, beside the event `MakeAmove`.
const FOUR_FUNCTIONS: [&str; 4] = [
    Rps::makeAmoveCall::SIGNATURE,
    Rps::showMyMoveCall::SIGNATURE,
    Rps::claimAnExpiredMoveCall::SIGNATURE,
    Rps::seeAmoveCall::SIGNATURE,
];

static BUILT_IN: LazyLock<Arc<Artifact>> = LazyLock::new(|| {
    let code = bindings::CODE.clone().into();
    Arc::new(Artifact { name: "the built-in contract".into(), abi: abi::MATCH.clone(), code, arguments: None })
});

#[derive(Debug)]
pub struct Artifact {
    /// Safe to print.
    pub name: String,
    pub abi: Abi,
    code: Bytes,
    /// The constructor's encoded arguments. `None` if it is like ours, and so takes the owner and the terms.
    arguments: Option<Vec<u8>>,
}

impl Artifact {
    pub fn built_in() -> Arc<Self> {
        BUILT_IN.clone()
    }

    /// `arguments` are the constructor's, as `forge create` takes them.
    pub fn read(path: &Path, arguments: &[String]) -> Result<Self> {
        let text = files::read_text_up_to(path, MOST_MIB)?;
        let name = excerpt(&path.file_stem().unwrap_or_default().to_string_lossy());
        let (abi, code) = parse(&text).map_err(|error| error.about_file("use", path))?;
        let arguments = encode_arguments(abi.constructor_inputs(), arguments)?;
        Ok(Self { name, abi, code, arguments })
    }

    /// Whether this is the code that rps itself deploys, whichever file it came from.
    pub fn is_release(&self) -> bool {
        self.code == BUILT_IN.code && self.takes_terms()
    }

    pub fn takes_terms(&self) -> bool {
        self.arguments.is_none()
    }

    /// A constructor that does not get the terms has a minimum stake of its own, which only the contract can enforce.
    pub fn assumed_terms(&self, terms: Terms) -> Terms {
        if self.takes_terms() { terms } else { Terms { min_stake: U256::ONE, ..terms } }
    }

    pub fn creation_code(&self, owner: Address, terms: &Terms) -> Vec<u8> {
        let arguments = self.arguments.clone().unwrap_or_else(|| bindings::constructor_arguments(owner, terms));
        [&self.code[..], &arguments].concat()
    }

    /// The client calls more than the four functions, and reads every event.
    pub fn check_playable(&self) -> Result<()> {
        let missing = self.abi.lacks_of(&abi::MATCH);
        if missing.is_empty() {
            return Ok(());
        }
        Err(Error::usage(format!("rps could not play on {}, whose ABI lacks {}", self.name, missing.join(", ")))
            .with_hint(
                "implement all of IRockPaperScissors; `rps audit`, `sim` and `demo` need only the four functions",
            ))
    }
}

fn parse(text: &str) -> Result<(Abi, Bytes)> {
    const WHERE: &str = "forge writes out/NAME.sol/NAME.json, and Hardhat artifacts/contracts/NAME.sol/NAME.json";
    let no_artifact =
        |why: &str| Error::usage(format!("it is not a forge or Hardhat artifact: {why}")).with_hint(WHERE);
    let object: ContractObject = serde_json::from_str(text).map_err(|why| match why.to_string() {
        why if why.contains("unlinked") => Error::usage("its code needs libraries that are not linked")
            .with_hint("make the libraries' functions internal, so that they become part of the contract"),
        why => no_artifact(&excerpt(&why)),
    })?;
    let abi = Abi::from(object.abi.ok_or_else(|| no_artifact("it has no `abi`"))?);
    let code = object.bytecode.ok_or_else(|| no_artifact("it has no `bytecode`"))?;
    if code.is_empty() {
        return Err(Error::usage("its bytecode is empty, as that of an interface or an abstract contract is")
            .with_hint("name the artifact of the contract itself, from a fresh build"));
    }
    let mut missing: Vec<&str> = FOUR_FUNCTIONS.into_iter().filter(|wanted| abi.function(wanted).is_none()).collect();
    if !abi.has_event(Rps::MakeAmove::SIGNATURE, &[true, false]) {
        missing.push("event MakeAmove(address indexed player, uint256 index)");
    }
    if !missing.is_empty() {
        return Err(Error::usage(format!("the contract lacks {}", missing.join(", "))));
    }
    Ok((abi, code))
}

fn encode_arguments(inputs: &[Param], arguments: &[String]) -> Result<Option<Vec<u8>>> {
    let is_like_ours =
        inputs.iter().map(Param::selector_type).eq(abi::MATCH.constructor_inputs().iter().map(Param::selector_type));
    if is_like_ours && arguments.is_empty() {
        return Ok(None);
    }
    let label = |input: &Param| excerpt(format!("{} {}", input.selector_type(), input.name).trim_end());
    if inputs.len() != arguments.len() {
        let wanted = excerpt(&inputs.iter().map(label).collect::<Vec<_>>().join(", "));
        let given = count(arguments.len() as u64, "argument");
        return Err(Error::usage(format!("the contract has constructor({wanted}), and was given {given}"))
            .with_hint("give one value for each input with --constructor-args, as to `forge create`"));
    }
    let value = |(input, text): (&Param, &String)| {
        let bad = || Error::usage(format!("`{}` is not a value for the constructor's {}", excerpt(text), label(input)));
        abi::type_of(input).and_then(|kind| kind.coerce_str(text).ok()).ok_or_else(bad)
    };
    let values = inputs.iter().zip(arguments).map(value).collect::<Result<_>>()?;
    Ok(Some(DynSolValue::Tuple(values).abi_encode_params()))
}

//! The models that are pinned to a commit, so that everyone's first run measures the same weights.

struct Pin {
    id: &'static str,
    commit: &'static str,
    tensors_sha256: &'static str,
}

const PINS: &[Pin] = &[
    Pin {
        id: "HuggingFaceTB/SmolLM2-360M-Instruct",
        commit: "a10cc1512eabd3dde888204e902eca88bddb4951",
        tensors_sha256: "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e",
    },
    Pin {
        id: "HuggingFaceTB/SmolLM2-135M-Instruct",
        commit: "12fd25f77366fa6b3b4b768ec3050bf629380bac",
        tensors_sha256: "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",
    },
];

pub(super) fn commit(id: &str) -> Option<&'static str> {
    let pin = PINS.iter().find(|pin| pin.id == id)?;
    Some(pin.commit)
}

pub(super) fn tensors_sha256(id: &str, commit: &str) -> Option<&'static str> {
    let pin = PINS
        .iter()
        .find(|pin| pin.id == id && pin.commit == commit)?;
    Some(pin.tensors_sha256)
}

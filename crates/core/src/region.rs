//! The clouds that have an address for each region.

use crate::Provider;

const BEDROCK_HOST: (&str, &str) = ("bedrock-runtime.", ".amazonaws.com");
const VERTEX_HOST_ENDING: &str = "-aiplatform.googleapis.com";
/// Vertex's regions whose hosts follow no rule.
const WIDE_VERTEX_REGIONS: [(&str, &str); 3] = [
    ("global", "aiplatform.googleapis.com"),
    ("us", "aiplatform.us.rep.googleapis.com"),
    ("eu", "aiplatform.eu.rep.googleapis.com"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cloud {
    Bedrock,
    Vertex,
}

impl Cloud {
    pub fn of(provider: Provider) -> Option<Self> {
        match provider {
            Provider::Bedrock => Some(Self::Bedrock),
            Provider::Vertex => Some(Self::Vertex),
            _ => None,
        }
    }

    /// The first that is set wins.
    pub fn region_envs(self) -> &'static [&'static str] {
        match self {
            Self::Bedrock => &["AWS_REGION", "AWS_DEFAULT_REGION"],
            Self::Vertex => &["GOOGLE_CLOUD_LOCATION"],
        }
    }

    pub fn example_region(self) -> &'static str {
        match self {
            Self::Bedrock => "us-east-1",
            Self::Vertex => "europe-west4",
        }
    }

    /// `None` if `region` is not named as this cloud's regions are. The check is strict because
    /// keys go to this host, and with a region of `s3` it would be a bucket that anybody may own.
    pub fn host(self, region: &str) -> Option<String> {
        let name = region.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_numbered = name.len() < region.len();
        let is_plain = name.chars().all(|c| c.is_ascii_lowercase() || c == '-');
        let is_region = is_numbered && is_plain && name.contains('-');
        match self {
            Self::Bedrock => {
                let (start, end) = BEDROCK_HOST;
                is_region.then(|| format!("{start}{region}{end}"))
            }
            Self::Vertex if is_region => Some(format!("{region}{VERTEX_HOST_ENDING}")),
            Self::Vertex => WIDE_VERTEX_REGIONS
                .iter()
                .find(|(wide, _)| *wide == region)
                .map(|(_, host)| (*host).to_owned()),
        }
    }

    /// `None` if `host` is not the cloud's own.
    pub fn region_at(self, host: &str) -> Option<&str> {
        let region = match self {
            Self::Bedrock => {
                let (start, end) = BEDROCK_HOST;
                host.strip_prefix(start)?.strip_suffix(end)?
            }
            Self::Vertex => match WIDE_VERTEX_REGIONS.iter().find(|(_, own)| *own == host) {
                Some((wide, _)) => wide,
                None => host.strip_suffix(VERTEX_HOST_ENDING)?,
            },
        };
        (self.host(region)? == host).then_some(region)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_region_and_its_host_give_each_other() {
        let cases = [
            (
                Cloud::Bedrock,
                "us-gov-west-1",
                "bedrock-runtime.us-gov-west-1.amazonaws.com",
            ),
            (
                Cloud::Vertex,
                "europe-west4",
                "europe-west4-aiplatform.googleapis.com",
            ),
            (Cloud::Vertex, "global", "aiplatform.googleapis.com"),
            (Cloud::Vertex, "eu", "aiplatform.eu.rep.googleapis.com"),
        ];
        for (cloud, region, host) in cases {
            assert_eq!(cloud.host(region).as_deref(), Some(host));
            assert_eq!(cloud.region_at(host), Some(region));
        }
    }

    #[test]
    fn no_region_leads_to_a_host_that_a_stranger_could_own() {
        let others = [
            "s3",
            "s3-us-west-2",
            "s3.us-east-1",
            "a.example/x-1",
            "a@b-1",
            "-",
            "",
        ];
        for other in others {
            assert_eq!(Cloud::Bedrock.host(other), None, "{other}");
            assert_eq!(Cloud::Vertex.host(other), None, "{other}");
            let host = format!("bedrock-runtime.{other}.amazonaws.com");
            assert_eq!(Cloud::Bedrock.region_at(&host), None, "{other}");
            let host = format!("{other}-aiplatform.googleapis.com");
            assert_eq!(Cloud::Vertex.region_at(&host), None, "{other}");
        }
        assert_eq!(
            Cloud::Vertex.region_at("global-aiplatform.googleapis.com"),
            None
        );
    }
}

#!/usr/bin/env bash
# Usage: ec2.sh start|stop
# A heddle provider that rents one EC2 instance. See docs/guides/ec2.md.
#
# HEDDLE_PROFILE and HEDDLE_INPUT_* are a workflow's text. jq reads them from the environment, and
# they reach aws inside a JSON file, where it expands nothing. Only a checked region is an argument.
set -euo pipefail
umask 077
export AWS_PAGER='' AWS_CLI_AUTO_PROMPT=off

warn() { echo "ec2: $*" >&2; }
fail() { warn "$@" && exit 1; }

ec2() {
  aws ec2 "$@" --region "$region" --output json --cli-connect-timeout 10 \
    ${AWS_ENDPOINT_URL:+--endpoint-url "$AWS_ENDPOINT_URL"}
}

# Prints the list of this name's instances in $region, ended ones too. Unlike --instance-ids, a
# filter makes no error of an instance that EC2 does not show yet, or any more.
describe() {
  local filter=Name=tag:heddle:instance,Values=$HEDDLE_INSTANCE
  [[ ! -s $folder/id ]] || filter=Name=instance-id,Values=$(<"$folder/id")
  ec2 describe-instances --filters "$filter" --query 'Reservations[].Instances[]'
}

account() {
  aws sts get-caller-identity --query Account --region "$region" --output text \
    --cli-connect-timeout 10 ${AWS_ENDPOINT_URL:+--endpoint-url "$AWS_ENDPOINT_URL"}
}

# `stop` may run from a timer or another shell. With another account it would find nothing.
note_account() {
  local name
  account >"$folder/account"
  for name in AWS_PROFILE AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE; do
    [[ -z ${!name-} ]] || printf '%s=%s\0' "$name" "${!name}"
  done >"$folder/variables"
}

use_noted_account() {
  local variable current
  while IFS= read -rd '' variable; do export "${variable?}"; done <"$folder/variables"
  current=$(account)
  [[ $current == "$(<"$folder/account")" ]] ||
    fail "it is in the account $(<"$folder/account"), and these credentials are of $current"
}

default_region() {
  echo "${HEDDLE_INPUT_REGION:-${AWS_REGION:-${AWS_DEFAULT_REGION:-$(aws configure get region)}}}"
}

# shellcheck disable=SC2016
definitions='
  def refuse: "ec2: \(.)\n" | halt_error(1);
  def setting($name): $ENV[$name] | if . == "" then null else . end;
  def given($name): setting("HEDDLE_INPUT_" + ($name | ascii_upcase | gsub("-"; "_")));
  def parsed($name; $default; valid; $wanted):
    if given($name) == null then $default
    else [try (given($name) | fromjson | select(type == ($default | type) and valid)) catch empty][0]
      // ("the input \($name) must be \($wanted)" | refuse) end;
  def words: [. // "" | splits("[\\s,]+") | select(. != "")];
  def is_region: type == "string" and test("\\A[a-z]+(-[a-z]+)+-[0-9]+\\z");
  def present: with_entries(select(.value | . != null and . != [] and . != {}));
  def alive: select(.State.Name | . != "terminated" and . != "shutting-down");'

# The instance runs this at every boot, with the time limit in seconds since 1970. shutdown(8)
# would need logind, which is not up yet, and a job could replace its schedule by accident.
# shellcheck disable=SC2016
at_boot='left=$(($1 - $(date +%s)))
[ "$left" -gt 0 ] || left=1
systemd-run --no-block --on-boot="$((left + $(cut -d . -f 1 /proc/uptime)))" systemctl poweroff ||
  { (sleep "$left" && poweroff) >/dev/null 2>&1 & }'

# And this once, after the packages, with the user, the client key and pre-runner-script in base64.
# The key comes last so that no job starts early. After a failure it can only fetch the reason.
# shellcheck disable=SC2016
at_first_boot='log=$(mktemp) && chmod 644 "$log"
key=$2
bash -ec "$(echo "$3" | base64 -d)" >"$log" 2>&1 ||
  key="restrict,command=\"exec >&2; tail $log; echo pre-runner-script failed; exit 1\" $key"
keys=$(getent passwd "$1" | cut -d : -f 6)/.ssh
umask 077
mkdir -p "$keys" && printf "\n%s\n" "$key" >>"$keys/authorized_keys" && chown -R "$1:" "$keys"'

# Prints a line {region, request} for each place to try. Another call prints the same.
requests() {
  jq -nac --arg region "$(default_region)" --arg user "$user" \
    --arg at_boot "$at_boot" --arg at_first_boot "$at_first_boot" \
    --argjson deadline "$(<"$folder/deadline")" --arg client "$(<"$folder/client.pub")" \
    --rawfile host "$folder/host" --arg host_public "$(<"$folder/host.pub")" "$definitions"'
    def instance_type:
      (env.HEDDLE_PROFILE // "") as $profile
      | (env.EC2_TYPES | words | map(split("=") | {(.[0]): .[-1]}) | add) as $types
      | (if $types then $types[$profile] else $profile | select(test("\\A[a-z0-9-]+\\.[a-z0-9-]+\\z")) end)
        // ("no instance type for the profile \($profile | tojson): add PROFILE=TYPE to EC2_TYPES" | refuse);
    def tags:
      parsed("aws-resource-tags"; [];
        all(.Key, .Value | type == "string") and all(.Key | test("^heddle:"; "i") | not);
        "a JSON list of {Key, Value}, with no key that starts with heddle:")
      | map({Key, Value}) + [{Key: "Name", Value: env.HEDDLE_INSTANCE},
          {Key: "heddle:instance", Value: env.HEDDLE_INSTANCE},
          {Key: "heddle:expires", Value: ($deadline | todate)}] | unique_by(.Key);
    def disks:
      parsed("block-device-mappings"; []; all(.Ebs | . == null or .DeleteOnTermination != false);
        "a JSON list of mappings, none of which outlives the instance") as $mappings
      | ({VolumeType: given("ec2-volume-type"), VolumeSize: (given("ec2-volume-size") // setting("EC2_VOLUME_SIZE")
          | if . then tonumber? // ("ec2-volume-size and EC2_VOLUME_SIZE are numbers of GiB" | refuse) else . end)}
        | present) as $volume
      | if $mappings != [] or $volume == {} then $mappings
        else [{DeviceName: (given("ec2-device-name") // setting("EC2_DEVICE_NAME") // "/dev/sda1"), Ebs: $volume}] end
      | map(if .Ebs then .Ebs.DeleteOnTermination = true else . end);
    def market:
      given("market-type") | if . == "spot" then {MarketType: ., SpotOptions: {SpotInstanceType: "one-time"}}
        elif . == null or . == "on-demand" then null
        else "the input market-type must be spot or on-demand" | refuse end;
    # JSON is YAML as long as it is plain ASCII, hence the pattern and the base64.
    def user_data:
      "#cloud-config\n" + ({
        bootcmd: [["sh", "-c", $at_boot, "heddle", "\($deadline)"]],
        ssh_keys: {ed25519_private: $host, ed25519_public: $host_public},
        packages: parsed("packages"; []; all(test("\\A[A-Za-z0-9@][ -~]*\\z")); "a JSON list of package names"),
        runcmd: [["sh", "-c", $at_first_boot, "heddle", $user, $client, (given("pre-runner-script") // "" | @base64)]]
      } | present | tojson);

    {InstanceType: instance_type, MinCount: 1, MaxCount: 1, UserData: user_data,
     InstanceInitiatedShutdownBehavior: "terminate", InstanceMarketOptions: market,
     BlockDeviceMappings: disks, TagSpecifications: [{ResourceType: ("instance", "volume"), Tags: tags}],
     IamInstanceProfile: ({Name: (given("iam-role-name") // setting("EC2_ROLE"))} | present),
     MetadataOptions: parsed("metadata-options"; {}; .HttpEndpoint != "disabled";
       "a JSON object that leaves HttpEndpoint on: the time limit and the keys arrive through it")} as $common
    | parsed("availability-zones-config"; []; all(type == "object"); "a JSON list of objects")
    | if . == [] then [{}] else . end | to_entries[] | .key as $place | .value
    | {region: ((.region // $region | select(is_region))
         // ("\(.region // $region | tojson) is not a region: set AWS_REGION" | refuse)),
       request: ($common + {ClientToken: "\(env.HEDDLE_INSTANCE)-\($place)",
         ImageId: (.imageId // given("ec2-image-id") // setting("EC2_IMAGE") // ("no image: set EC2_IMAGE" | refuse)),
         SubnetId: (.subnetId // given("subnet-id") // setting("EC2_SUBNET")),
         SecurityGroupIds: ((.securityGroupId // given("security-group-id") // env.EC2_SECURITY_GROUP | words)
           + (env.EC2_SSH_GROUP | words) | unique)} | present)}'
}

warn_of_inputs() {
  local name known=" EC2_IMAGE_ID EC2_INSTANCE_TYPE SUBNET_ID SECURITY_GROUP_ID IAM_ROLE_NAME REGION \
    AVAILABILITY_ZONES_CONFIG AWS_RESOURCE_TAGS MARKET_TYPE BLOCK_DEVICE_MAPPINGS EC2_VOLUME_SIZE \
    EC2_VOLUME_TYPE EC2_DEVICE_NAME METADATA_OPTIONS PACKAGES PRE_RUNNER_SCRIPT \
    RUN_RUNNER_AS_USER "
  for name in "${!HEDDLE_INPUT_@}"; do
    [[ $known == *" ${name#HEDDLE_INPUT_} "* ]] || warn "$name has no effect"
  done
  [[ ${HEDDLE_INPUT_BLOCK_DEVICE_MAPPINGS-} != *'{'* ||
    -z ${HEDDLE_INPUT_EC2_VOLUME_SIZE-}${HEDDLE_INPUT_EC2_VOLUME_TYPE-} ]] ||
    warn "ec2-volume-size and ec2-volume-type have no effect beside block-device-mappings"
  [[ ${HEDDLE_INPUT_PRE_RUNNER_SCRIPT-} != *export* ]] ||
    warn "jobs do not see the variables that pre-runner-script exports"
}

# Writes the file `id`, and sets $region. The file `asked` is there from before a request is sent
# until EC2 refuses it, and no other place is tried meanwhile: so there is one instance at most.
launch() {
  local place=0 repeated='' places line found error
  [[ ! -s $folder/asked ]] || { read -r place region _ <"$folder/asked" && repeated=yes; }
  [[ ! -s $folder/id ]] || return 0
  requests >"$folder/places"
  mapfile -t places <"$folder/places"
  for line in "${places[@]:place}"; do
    region=$(jq -r .region <<<"$line")
    jq -a .request <<<"$line" >"$folder/request"
    # Looking first also keeps `stop` from depending on a region or on keys that never worked.
    if found=$(describe); then
      [[ -s $folder/account ]] || note_account
      echo "$place $region $(date +%s)" >"$folder/asked" && sync "$folder"/* "$folder"
      jq -r "$definitions"'first(.[] | alive).InstanceId' <<<"$found" >"$folder/id"
      [[ ! -s $folder/id ]] || return 0
      error=$(ec2 run-instances --cli-input-json "file://$folder/request" 2>&1 >"$folder/reply") &&
        jq -r '.Instances[0].InstanceId' "$folder/reply" >"$folder/id" && return
      echo "$error" >&2
      [[ -z $repeated && $error =~ error\ occurred\ \(([A-Za-z.]+)\) &&
        ! ${BASH_REMATCH[1]} =~ Internal|Unavailable|Unknown$|^Request|^Idempotent ]] ||
        fail "cannot tell whether an instance was launched in $region"
      rm "$folder/asked"
    fi
    [[ -z $repeated ]] || break
    place=$((place + 1))
  done
  fail "could not launch an instance"
}

start() {
  local user=${HEDDLE_INPUT_RUN_RUNNER_AS_USER:-${EC2_USER:-root}}
  local kind=${EC2_ADDRESS:-public} tool found address
  mkdir -p "$folder"
  for tool in aws jq ssh-keygen; do command -v $tool >/dev/null || fail "$tool is not installed"; done
  [[ $kind =~ ^(public|private)$ ]] || fail "EC2_ADDRESS must be public or private"
  [[ $user =~ ^[A-Za-z_][A-Za-z0-9_.-]*$ ]] ||
    fail "EC2_USER must be the name of a user, and so must the input run-runner-as-user"
  [[ ${HEDDLE_TTL_SECONDS-} =~ ^[1-9][0-9]*$ ]] || fail "HEDDLE_TTL_SECONDS must be a number"
  warn_of_inputs
  if [[ ! -s $folder/deadline ]]; then
    rm -f "$folder"/{host,client}{,.pub}
    ssh-keygen -q -t ed25519 -N '' -C '' -f "$folder/host"
    ssh-keygen -q -t ed25519 -N '' -C heddle -f "$folder/client"
    echo "$HEDDLE_INSTANCE $(<"$folder/host.pub")" >"$folder/known_hosts"
    echo $(($(date +%s) + HEDDLE_TTL_SECONDS)) >"$folder/deadline"
  fi
  launch

  # heddle's boot-timeout ends this wait.
  while true; do
    found=$(describe)
    address=$(jq -r --arg kind "$kind" "$definitions"'.[]
      | (alive // ("\(.InstanceId) has ended: \(.StateReason.Message)" | refuse))
      | select(.State.Name == "running")
      | if $kind == "public" then .PublicIpAddress else .PrivateIpAddress end
      | . // ("the instance has no \($kind) address: change EC2_ADDRESS or the subnet" | refuse)' <<<"$found")
    [[ -z $address ]] || break
    sleep 3
  done
  # ssh splits a file name at spaces unless it is quoted, and expands % in it.
  jq -nc --arg ssh "$user@$address" --arg id "$(<"$folder/id")" --arg region "$region" \
    --arg folder "${folder//%/%%}" '{ssh: $ssh, id: $id, region: $region, "ssh-args": [
      "IdentityFile=\($folder + "/client" | tojson)", "IdentitiesOnly=yes",
      "UserKnownHostsFile=\($folder + "/known_hosts" | tojson)", "StrictHostKeyChecking=yes",
      "HostKeyAlias=\(env.HEDDLE_INSTANCE)", "CheckHostIP=no" | "-o", .]}'
}

# Terminates what there is in $region. Finding nothing counts only from the time $1 on.
terminate() {
  local began found ids
  while true; do
    began=$(date +%s)
    found=$(describe)
    ids=$(jq -c "$definitions"'map(alive.InstanceId)' <<<"$found")
    [[ $ids == '[]' ]] || ec2 terminate-instances --instance-ids "$ids" >/dev/null
    [[ $found == '[]' ]] && ((began < $1)) || return 0
    sleep 3
  done
}

stop() {
  local settle=${EC2_SETTLE_SECONDS:-120} asked regions
  [[ $settle =~ ^(0|[1-9][0-9]*)$ ]] || fail "EC2_SETTLE_SECONDS must be a number"
  if [[ -s $folder/asked ]]; then
    read -r _ region asked <"$folder/asked"
    use_noted_account
    terminate $((asked + settle))
  elif [[ ! -d $folder || ${HEDDLE_STARTED-} != false ]]; then
    # There is no record that nothing was launched, so look wherever `start` could have.
    regions=$(jq -nr --arg region "$(default_region)" "$definitions"'
      [try (given("availability-zones-config") | fromjson[] | .region // $region) catch empty]
      | if . == [] then [$region] else unique end | .[] | select(is_region)')
    [[ -n $regions || ${HEDDLE_STARTED-} == false ]] || fail "no region: set AWS_REGION"
    for region in $regions; do terminate 0; done
  fi
  rm -rf "$folder"
}

[[ $# == 1 && $1 =~ ^(start|stop)$ ]] || fail "usage: ec2.sh start|stop"
[[ ${HEDDLE_INSTANCE-} =~ ^[A-Za-z0-9][A-Za-z0-9-]{0,59}$ ]] ||
  fail "HEDDLE_INSTANCE must be a name of letters, digits and -"
[[ ${XDG_STATE_HOME-} == /* ]] && state=$XDG_STATE_HOME || state=$HOME/.local/state
folder=$state/heddle/ec2/$HEDDLE_INSTANCE
if [[ $1 == start ]]; then start; else stop; fi

# Stands in for an incident system: takes the triage as one line of JSON on stdin, and changes nothing.
cat >/dev/null
echo '{"status": "accepted"}'

while read -r line; do
  printf '%s\n' "$line" | sed 's/^{"trial":\("[0-9a-z]*"\).*/{"trial":\1,"findings":[]}/'
done

name: <% .Prefix %> schedule

on:
  schedule:
    - cron: "17 6 * * *"
  workflow_dispatch:

permissions: {}

# Not the group of apply, where this run would take the place of an apply that waits.
concurrency:
  group: <% .Prefix %>-schedule
  cancel-in-progress: false

jobs:
  # Fails when the warehouse differs from the project.
  drift:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
<%- template "permissions" %>
    steps:
<%- template "checkout" %>
<%- template "sign-in" "PLAN" %>
<%- template "dpctl" . %>
          args: plan --detailed-exitcode
<%- template "connection" "PLAN" %>

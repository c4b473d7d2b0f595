# One file for every machine: IMAGE=NAME docker compose -f THIS_FILE run job
services:
  job:
    image: ${IMAGE}
    runtime: accel
    environment:
      # Every accelerator that the machine has, if any. The container finds their vendors in ACCEL_VENDORS.
      ACCEL_VISIBLE_DEVICES: all

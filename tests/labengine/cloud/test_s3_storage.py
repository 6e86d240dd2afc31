from labengine import processes


def test_a_bucket_is_stored_in_the_labs_private_folder(lab):
    s3, bucket = lab.client("s3"), f"videos-{lab.account_id}"
    s3.create_bucket(Bucket=bucket)
    s3.put_object(Bucket=bucket, Key="large", Body=bytes(2_000_000))
    assert (processes.find("localstack").folder / "tmp" / "s3" / bucket).is_dir()

from botocore.config import Config

from labengine import processes


def test_a_bucket_is_stored_in_the_labs_private_folder(lab):
    s3, bucket = lab.client("s3"), f"videos-{lab.account_id}"
    s3.create_bucket(Bucket=bucket)
    s3.put_object(Bucket=bucket, Key="large", Body=bytes(2_000_000))
    assert (processes.find("localstack").folder / "tmp" / "s3" / bucket).is_dir()


def test_an_empty_upload_leaves_the_connection_fit_for_the_next(lab):
    s3, bucket = lab.client("s3", config=Config(read_timeout=20)), f"empty-{lab.account_id}"
    s3.create_bucket(Bucket=bucket)
    for body in (b"", b"photo"):
        reply = s3.put_object(Bucket=bucket, Key="a", Body=body)
        assert reply["ResponseMetadata"]["RetryAttempts"] == 0
    assert s3.get_object(Bucket=bucket, Key="a")["Body"].read() == b"photo"
